#include "passes/optimize/fold_constants/eligibility.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/effects.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "ir/order.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::fold {
namespace {

bool is_constant_or_omitted(const Value* value) { return !value || constant_of(value); }

}  // namespace

bool has_constant_inputs(const Node& node) {
  return std::ranges::all_of(node.inputs(), is_constant_or_omitted) && !node.is("Constant") &&
         std::ranges::any_of(node.outputs(), is_read) &&
         std::ranges::all_of(captured_values(node), is_constant_or_omitted);
}

std::optional<Refusal> reason_to_keep(const Node& node) {
  const Operator& op = node.op();
  if (is_qdq(&node) || node.is("DynamicQuantizeLinear"))
    return decline("quantization", "back ends look for it to run the model quantized");
  if (op.function) return decline("function-call", "it calls a function; --inline-functions opens that up");
  if (!node.subgraphs().empty())
    return decline("control-flow", "the time and memory that its body takes cannot be told beforehand");
  if (node.is_too_new()) return too_new(node);
  if (!op.is_standard() || !is_free_of_effects(node))
    return decline("unknown-operator", "{} is no standard operator, so it may not be a pure function",
                   op.qualified_name());
  if (!is_repeatable(node)) return decline("random", "it may give other numbers in every run");
  return find_attribute_reference(node);
}

std::optional<Refusal> overridable_input(const Node& node) {
  const Value* found = nullptr;
  for (const Value* input : node.inputs()) {
    if (is_constant_or_omitted(input)) continue;
    if (!is_overridable(*input)) return std::nullopt;
    found = input;
  }
  if (!found || reason_to_keep(node)) return std::nullopt;
  return decline("overridable", "'{}' is a default, which a caller may replace", found->name());
}

bool is_bounded_by_inputs(const Node& node) {
  return node.is_one_of({"NonZero", "Unique", "Compress", "Slice", "Squeeze", "Identity", "StringNormalizer",
                         "SequenceConstruct", "SequenceAt", "SequenceInsert", "SequenceErase",
                         "SplitToSequence", "ConcatFromSequence"});
}

bool takes_empty_input(const Node& node) {
  return node.is_one_of({"Concat", "ConstantOfShape", "Shape", "Size", "NonZero", "ReduceSum", "ReduceProd",
                         "SequenceConstruct"});
}

bool may_hold(const Tensor& tensor, double number) {
  const auto numbers = read_numbers(tensor);
  return !numbers || std::ranges::find(*numbers, number) != numbers->end();
}

}  // namespace onnx_rewrite::fold
