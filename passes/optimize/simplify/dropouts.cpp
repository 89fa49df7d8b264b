// A Dropout passes its input on, unless it trains.
//
//   y = Relu(Dropout(x))   =>   y = Relu(x)
#include "analysis/effects.h"
#include "passes/optimize/simplify/common.h"
#include "passes/optimize/simplify/rules.h"

namespace onnx_rewrite::simplify_rules {

Outcome drop_dropout(const Node& node, Context& /*context*/) {
  if (!is_inference_dropout(node)) return decline("training-mode", "it may drop elements at random");
  if (const Value* mask = node.output(1); is_read(mask))
    return decline("mask-is-read", "its mask '{}' is read", mask->name());
  return bypass(node, *node.input(0));
}

}  // namespace onnx_rewrite::simplify_rules
