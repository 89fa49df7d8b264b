#include "passes/convert/opset/missing_operators.h"

#include <utility>
#include <variant>

#include "ops/schema_fit.h"
#include "passes/convert/opset/rules.h"
#include "passes/lower/function_body.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/lowering/clean_up.h"

namespace onnx_rewrite::opset {
namespace {

Rule lowering_rule_for(const Node& node) {
  for (Rule& rule : lower::norm_rules()) {
    if (node.is(rule.operators.front())) return std::move(rule);
  }
  return {.name = "function-body", .rewrite = expand_function_body};
}

}  // namespace

bool needs_lowering(const Node& node, ShapeAnalysis& shapes) {
  if (!has_operator(node.op().name, node.graph().opset() - 1)) return true;
  return node.is("Attention") && needs_newer_attention(node, shapes);
}

Patch lower_operator(const Node& node, Context& context, DraftSpace& drafts) {
  const int64_t opset = node.graph().opset();
  const Rule rule = lowering_rule_for(node);
  Outcome outcome = rule.rewrite(node, context);
  if (const auto* refusal = std::get_if<Refusal>(&outcome))
    refuse("it needs opset {}, and cannot be replaced: {}", opset, refusal->detail);
  auto* patch = std::get_if<Patch>(&outcome);
  if (!patch) refuse("the operator came with opset {}, and no rule writes it with older ones", opset);
  patch->rule = rule.name;
  patch->fidelity =
      node.is_one_of({"CastLike", "GreaterOrEqual", "LessOrEqual"}) ? Fidelity::kExact : Fidelity::kRounding;
  Draft draft(drafts, context.shapes, *patch);
  clean_up(draft, draft.nodes(), context.shapes);
  return draft.to_patch();
}

}  // namespace onnx_rewrite::opset
