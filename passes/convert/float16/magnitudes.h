#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/idioms.h"
#include "analysis/ranges/ranges.h"
#include "passes/convert/float16/magnitude.h"
#include "passes/convert/float16/masks.h"

namespace onnx_rewrite::float16 {

/// The magnitude of every floating value of the main graph and its subgraphs. It looks through Casts, so that
/// a converted model gives the same answers.
class Magnitudes {
 public:
  Magnitudes(const Model& model, ShapeAnalysis& shapes, const AssumedRanges& declared, Weights& weights);

  Magnitude of(const Value& value) const;

  /// As that reader sees it: a mask counts as ordinary.
  Magnitude of_operand(const Node& node, const Value& operand) const;

  const Masks& masks() const { return masks_; }

 private:
  void estimate(const Graph& graph);
  Magnitude estimate_result(const Node& node);
  Magnitude of_integers(const Value& integers);
  void estimate_branches(const Node& owner);
  void estimate_loop(const Node& owner, const Graph& body);

  ShapeAnalysis& shapes_;
  RangeAnalysis ranges_;
  Weights& weights_;
  Masks masks_;
  Idioms idioms_;
  std::unordered_map<const Value*, Magnitude> known_;
};

/// A value that a Loop or a Scan hands from one iteration to the next.
struct CarriedValue {
  const Value* initial;
  const Value* before;
  const Value* after;
  const Node* update;  ///< The node that adds to `before` or scales it to give `after`. Else null.
};

/// Empty for any other node.
std::vector<CarriedValue> carried_values(const Node& node);

}  // namespace onnx_rewrite::float16
