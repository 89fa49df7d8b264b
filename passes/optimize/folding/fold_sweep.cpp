#include "passes/optimize/folding/fold_sweep.h"

#include "rewrite/refusals.h"

namespace onnx_rewrite {

std::optional<Refusal> FoldSweep::find_broken_idiom(const Nodes& removed) {
  for (const Node* node : removed) {
    if (auto refusal = onnx_rewrite::find_broken_idiom(*node, context_.idioms)) return refusal;
  }
  return std::nullopt;
}

std::optional<Refusal> FoldSweep::find_harm(const Nodes& removed, const Value& changed) {
  if (auto refusal = find_broken_idiom(removed)) return refusal;
  return discontinuities_.find_behind(changed);
}

std::optional<Refusal> FoldSweep::find_excess(const Node& layer, uint64_t bytes) {
  GrowthBudget& budget = context_.growth;
  if (bytes <= budget.negligible_bytes() || (bytes <= budget.limit() && budget.allows(layer, bytes)))
    return std::nullopt;
  return too_large(static_cast<double>(bytes), budget);
}

void FoldSweep::spend(uint64_t bytes) {
  if (bytes > context_.growth.negligible_bytes()) context_.growth.spend(bytes);
}

}  // namespace onnx_rewrite
