// Idioms in the spelling that a runtime fuses.
#include <numbers>

#include "passes/fuse/idiom_forms.h"
#include "passes/fuse/speed_rule.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {

void respell_gelu(Replacement& to) {
  const std::optional<fuse::Gelu> gelu = fuse::match_gelu(to.node, to.shapes);
  if (!gelu || gelu->has_tanh || gelu->is_as_runtimes_match) return;
  const auto number = [&](double value) { return to.scalar(value, ElementType::kFloat); };
  const Operand gate = to.call("Erf", {to.call("Div", {gelu->x, number(std::numbers::sqrt2)})});
  to.give(to.call("Mul", {to.call("Mul", {gelu->x, to.call("Add", {gate, number(1)})}), number(0.5)}));
}

void respell_norm(Replacement& to) {
  const std::optional<fuse::Norm> norm = fuse::match_norm(to.node, to.shapes);
  if (!norm || !norm->scale || norm->is_as_runtimes_match) return;
  refuse_slow_skip_norm(*norm, to);
  Dims axes = counting(to.rank(*norm->x) - norm->first_axis);
  for (int64_t& axis : axes) axis += to.opset() < 11 ? norm->first_axis : -std::ssize(axes);
  Operand x = norm->x;
  if (norm->is_centered) x = to.call("Sub", {x, to.reduce("ReduceMean", x, axes)});
  const Operand variance =
      to.reduce("ReduceMean", to.call("Pow", {x, to.scalar(2, ElementType::kFloat)}), axes);
  const Operand root =
      to.call("Sqrt", {to.call("Add", {variance, to.scalar(norm->epsilon, ElementType::kFloat)})});
  to.give(to.call("Div", {x, root}));
}

}  // namespace onnx_rewrite::tune
