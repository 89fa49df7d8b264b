#include "passes/fuse/speed_rule.h"

#include <algorithm>

#include "analysis/walk.h"
#include "passes/optimize/folding/discontinuities.h"
#include "rewrite/driver.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {

Rule speed_rule(std::string name, std::string summary, void (*rewrite)(lower::Replacement&),
                std::vector<std::string> operators, Fidelity fidelity) {
  Rule rule = lower::lowering(std::move(name), std::move(summary), rewrite, std::move(operators), fidelity);
  rule.kind = Rule::Kind::kOptimize;
  rule.rewrite = [lowering = std::move(rule.rewrite)](const Node& node, Context& context) {
    return node.output(0) ? lowering(node, context) : kNotACandidate;
  };
  return rule;
}

std::optional<Refusal> review_speed_patch(Patch& patch, Context& context) {
  std::optional<Refusal> refusal = find_quantized_neighbour(patch);
  if (refusal || patch.fidelity == Fidelity::kExact) return refusal;
  return context.memory<Discontinuities>(context.shapes).find_behind(*patch.removed.back()->output(0));
}

void refuse_until_opset(int64_t opset, std::string_view what) {
  lower::refuse(kFasterOpsetCode, "{} run faster as one node each, with --opset {}", what, opset);
}

void refuse_slow_skip_norm(const fuse::Norm& norm, lower::Replacement& to) {
  const Node* add = producer_if(norm.x, "Add");
  const auto is_whole = [&](const Value* term) { return term && to.shapes.rank(*term) == 3; };
  const bool has_only_the_norm = norm.x->uses().size() == 2;  // Its ReduceMean and its Sub.
  if (!add || !norm.is_centered || norm.first_axis != 2 || !has_only_the_norm ||
      !std::ranges::all_of(add->inputs(), is_whole) || (norm.is_as_runtimes_match && norm.bias) ||
      to.context.options.target)
    return;
  lower::refuse("slower", "ONNX Runtime would join it with the Add '{}' into a slower kernel", add->label());
}

}  // namespace onnx_rewrite
