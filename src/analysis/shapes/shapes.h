#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "analysis/shapes/facts.h"
#include "ir/node.h"

namespace onnx_rewrite {

class Model;

/// What is certain about the types, shapes and small integer contents of a model's values. It trusts
/// graph inputs and constants, and each dynamic dimension of an input is a symbol of its own, whatever its
/// name.
///
/// It infers on demand and remembers. Patches leave that valid, since a value keeps its meaning.
/// docs/shapes.md has the limits.
class ShapeAnalysis {
 public:
  /// How much of what a model states about the outputs of an operator that we know nothing about.
  enum class Trust { kElementTypes, kShapesToo };

  explicit ShapeAnalysis(const Model& model, Trust trust = Trust::kElementTypes);
  ~ShapeAnalysis();

  const Facts& of(const Value& value);

  /// `kUndefined` if it is not known.
  ElementType element_type(const Value& value) { return of(value).type; }

  std::optional<int64_t> rank(const Value& value);

  /// A negative axis counts from the end.
  Dim dim(const Value& value, int64_t axis);
  std::optional<int64_t> static_dim(const Value& value, int64_t axis) { return dim(value, axis).number(); }

  /// Whether the two dimensions are equal in every run.
  bool same_dim(const Value& a, int64_t a_axis, const Value& b, int64_t b_axis) {
    return is_same(dim(a, a_axis), dim(b, b_axis));
  }

  /// For a value that is about to become this constant. What is inferred from now on follows from it.
  void learn(const Value& value, const TensorPtr& constant);

  /// For a value that stands in for another.
  void assume(const Value& value, Facts facts);

  /// Why the node cannot run on the inputs that it would get, if ONNX's inference sees a reason.
  std::optional<std::string> objection_to(const Node& node);

  /// Pairs of different expressions that the nodes inferred so far treat as one size.
  const std::vector<std::pair<Dim, Dim>>& dim_equalities() const;

 private:
  struct Inference;

  std::unique_ptr<Inference> inference_;
};

struct NodeFacts {
  std::vector<Facts> outputs;
  std::optional<std::string> objection;
};

/// What a built-in operator without subgraphs or attribute references makes of such inputs. An omitted one is
/// null.
NodeFacts infer_alone(const Node& node, std::vector<const Facts*> inputs);

/// False for the names that exporters give to a dimension that has none.
bool is_symbol_name(std::string_view name);

/// In every run.
inline bool have_same_shape(const Facts& a, const Facts& b) {
  return a.shape && b.shape && std::ranges::equal(*a.shape, *b.shape, is_same);
}

inline bool have_same_shape(const Value& a, const Value& b, ShapeAnalysis& shapes) {
  return have_same_shape(shapes.of(a), shapes.of(b));
}

}  // namespace onnx_rewrite
