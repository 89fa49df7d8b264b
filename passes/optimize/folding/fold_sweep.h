// What the folds into linear layers keep for one sweep, and the checks that every one of them has to pass.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "passes/optimize/folding/discontinuities.h"
#include "passes/optimize/folding/route.h"

namespace onnx_rewrite {

class FoldSweep {
 public:
  explicit FoldSweep(Context& context)
      : shapes(context.shapes), routes(context.shapes), context_(context), discontinuities_(context.shapes) {}

  std::optional<Refusal> find_broken_idiom(const Nodes& removed);

  /// Why these nodes have to stay, or `changed` has to keep its last bit.
  std::optional<Refusal> find_harm(const Nodes& removed, const Value& changed);

  /// Why the layer has no room for that many more bytes. If it has, `spend` them once the fold is certain.
  std::optional<Refusal> find_excess(const Node& layer, uint64_t bytes);
  void spend(uint64_t bytes);

  ShapeAnalysis& shapes;
  Routes routes;
  /// The inputs of the layers whose branches did not fold all together.
  absl::flat_hash_set<const Value*> folds_one_by_one;

 private:
  Context& context_;
  Discontinuities discontinuities_;
};

}  // namespace onnx_rewrite
