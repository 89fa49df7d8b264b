// Normalizations as means and arithmetic.
//
//   y = LayerNormalization(x, s, b)   =>   d = x - mean(x);  y = d / sqrt(mean(d * d) + epsilon) * s + b
//
// ONNX's own bodies take the variance from mean(x * x), which is noise once the mean is large. The square is
// a Mul, since ONNX Runtime would fuse the form with a Pow back into the operator that the target lacks.
#include <algorithm>

#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

ElementType type_of_statistics(const Replacement& to) {
  return bit_width(to.type(to.input(0))) < 32 ? ElementType::kFloat : to.type(to.input(0));
}

/// Over the axes from `first` up to `end`, in the type of the statistics.
Operand standardize(Replacement& to, Operand data, int64_t first, int64_t end) {
  if (std::ranges::any_of(to.node.outputs().subspan(1), is_read))
    refuse("statistics-in-use", "its mean or its standard deviation is read");
  Dims axes = counting(end);
  std::erase_if(axes, [&](int64_t axis) { return axis < first; });
  const Operand wide = to.cast(data, type_of_statistics(to));
  const Operand centered = to.call("Sub", {wide, to.reduce("ReduceMean", wide, axes)});
  const Operand variance = to.reduce("ReduceMean", to.call("Mul", {centered, centered}), axes);
  const Operand epsilon = to.scalar(to.attribute<float>("epsilon", 1e-5F), type_of_statistics(to));
  return to.call("Div", {centered, to.call("Sqrt", {to.call("Add", {variance, epsilon})})});
}

/// Applies a scale and a bias for each channel.
Operand by_channel(Replacement& to, Operand data, ElementType type) {
  Dims trailing = counting(to.rank(to.input(0)) - 1);
  std::erase(trailing, 0);
  const auto parameter = [&](size_t index) {
    return to.unsqueeze(to.cast(&to.input(index), type), trailing);
  };
  return to.call("Add", {to.call("Mul", {data, parameter(1)}), parameter(2)});
}

void expand_layer_norm(Replacement& to) {
  const Value& x = to.input(0);
  const Operand normal = standardize(to, &x, to.from_front(to.attribute<int64_t>("axis", -1)), to.rank(x));
  const Operand scaled = to.call("Mul", {to.cast(normal, to.type(x)), &to.input(1)});
  to.give(to.node.input(2) ? to.call("Add", {scaled, to.node.input(2)}) : scaled);
}

void expand_group_norm(Replacement& to) {
  constexpr int64_t kFirstWithScaleForEachChannel = 21;
  const Value& x = to.input(0);
  const auto groups = to.attribute<int64_t>("num_groups");
  if (to.rank(x) < 2 || groups < 1 || to.opset() < kFirstWithScaleForEachChannel) return;
  const Operand grouped = to.call("Reshape", {&x, to.integers(Dims{0, groups, -1}, "groups")});
  const Operand normal = to.cast(standardize(to, grouped, 2, 3), to.type(x));
  to.give(by_channel(to, to.call("Reshape", {normal, to.call("Shape", {&x})}), to.type(x)));
}

void expand_instance_norm(Replacement& to) {
  if (!to.is_rejected_for("operator") && !to.is_rejected_for("non-constant-operand")) return;
  const Value& x = to.input(0);
  to.give(to.cast(by_channel(to, standardize(to, &x, 2, to.rank(x)), type_of_statistics(to)), to.type(x)));
}

}  // namespace

Rules norm_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {lowering("expand-layer-norm", "Write a LayerNormalization as means and arithmetic",
                   expand_layer_norm, {"LayerNormalization"}, kRounding),
          lowering("expand-group-norm", "Write a GroupNormalization as means and arithmetic",
                   expand_group_norm, {"GroupNormalization"}, kRounding),
          lowering("expand-instance-norm", "Write an InstanceNormalization as means and arithmetic",
                   expand_instance_norm, {"InstanceNormalization"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
