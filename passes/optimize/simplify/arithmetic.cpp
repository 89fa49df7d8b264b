// Arithmetic with an operand that changes nothing, or that would broadcast by itself.
//
//   y = Relu(x * 1)                =>   y = Relu(x)
//   y = Expand(a, Shape(b)) + b    =>   y = a + b
#include <algorithm>
#include <utility>

#include "analysis/ranges/float_ranges.h"
#include "passes/optimize/neutral_operand.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// Whether the node's other inputs give its result all that `expanded` has and `source` lacks.
bool broadcasts_anyway(const Node& node, size_t index, const Value& source, ShapeAnalysis& shapes) {
  const Value& expanded = *node.input(index);
  const std::optional<int64_t> rank = shapes.rank(expanded);
  if (!rank) return false;
  std::vector<const Value*> operands(node.inputs().begin(), node.inputs().end());
  operands[index] = &source;
  for (int64_t axis = -*rank; axis < 0; ++axis) {
    const auto supplies = [&](const Value* operand) {
      if (!operand || shapes.rank(*operand) < -axis) return false;
      return shapes.static_dim(expanded, axis) == 1 || shapes.same_dim(*operand, axis, expanded, axis);
    };
    if (std::ranges::none_of(operands, supplies)) return false;
  }
  return true;
}

/// Whether ONNX Runtime's Where keeps a -0 depends on the side that it is on, and on how the inputs
/// broadcast.
bool may_select_negative_zero(const Node& where, ShapeAnalysis& shapes) {
  const auto may_hold_one = [&](const Value* side) { return !side || may_hold_negative_zero(*side, shapes); };
  return may_hold_one(where.input(1)) || may_hold_one(where.input(2));
}

}  // namespace

Outcome drop_neutral_operand(const Node& node, Context& context) {
  const std::optional<NeutralOperand> neutral = find_neutral_operand(node, context.shapes);
  if (!neutral) return kNotACandidate;
  if (auto refusal = find_broken_idiom(node, context.idioms)) return *refusal;
  if (neutral->loses_negative_zero)
    return decline("signed-zero", "it turns -0 into 0, and changes nothing else. --fold-affine drops it");
  return bypass(node, *neutral->data);
}

Outcome drop_expand_before_broadcast(const Node& node, Context& context) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Node* expand = producer_if(node.input(i), "Expand");
    if (!expand || !broadcasts_anyway(node, i, *expand->input(0), context.shapes)) continue;
    if (node.is("Where") && may_select_negative_zero(node, context.shapes))
      return decline("signed-zero",
                     "whether ONNX Runtime's Where keeps -0 depends on how its inputs broadcast");
    Builder builder(node);
    NewNode replacement = builder.clone_and_replace(node);
    replacement.inputs[i] = expand->input(0);
    return replace_with(builder, std::move(replacement), merged_with(*expand));
  }
  return kNotACandidate;
}

}  // namespace onnx_rewrite::simplify_rules
