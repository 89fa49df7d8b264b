// Nodes that pass their input on.
//
//   y = Relu(Identity(x))   =>   y = Relu(x)
#include "analysis/effects.h"
#include "passes/optimize/simplify/common.h"
#include "passes/optimize/simplify/rules.h"

namespace onnx_rewrite::simplify_rules {

Outcome drop_identity(const Node& node, Context& /*context*/) {
  if (needs_identity(*node.output(0), *node.input(0))) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome drop_dropout(const Node& node, Context& /*context*/) {
  if (!is_inference_dropout(node)) return decline("training-mode", "it may drop elements at random");
  if (const Value* mask = node.output(1); is_read(mask))
    return decline("mask-is-read", "its mask '{}' is read", mask->name());
  return bypass(node, *node.input(0));
}

Outcome drop_if_shape_is_kept(const Node& node, Context& context) {
  if (!keeps_shape(*node.input(0), *node.output(0), context.shapes)) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome drop_if_alone(const Node& node, Context& /*context*/) {
  if ((node.is("Split") ? node.outputs() : node.inputs()).size() != 1) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome drop_repeated_unary(const Node& node, Context& /*context*/) {
  const Node* earlier = producer_if(node.input(0), node.op().name);
  if (!earlier) return kNotACandidate;
  return node.is("Not") || node.is("Neg") ? cancel(node, *earlier) : bypass(node, *node.input(0));
}

}  // namespace onnx_rewrite::simplify_rules
