#include "passes/simplify/loading.h"

#include "ir/graph.h"
#include "passes/simplify/casts.h"
#include "passes/simplify/quantized.h"

namespace onnx_rewrite::simplify_rules {

std::optional<Refusal> LoadingCheck::find_obstacle(const Patch& patch) {
  if (std::optional<Refusal> refusal = find_faulty_propagation(patch)) return refusal;
  if (std::optional<Refusal> refusal = find_skipped_cast(patch, shapes_)) return refusal;
  return find_exposed_branch(patch);
}

std::optional<Refusal> LoadingCheck::find_exposed_branch(const Patch& patch) {
  if (patch.nodes.empty() && patch.redirects.empty()) return std::nullopt;
  if (!fragile_) fragile_ = fold::find_fragile_values(patch.subject->graph().model(), shapes_);
  for (const Value* output : patch.subject->outputs()) {
    const auto found = fragile_->find(output);
    if (found == fragile_->end()) continue;
    return decline(
        "fragile-branch",
        "a runtime could then see that '{}' does not fit the shapes in its branch, and refuse the model",
        found->second->label());
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::simplify_rules
