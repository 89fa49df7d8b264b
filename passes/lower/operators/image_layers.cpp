// For an accelerator that has only the layers of a convolutional network.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/ranges/float_ranges.h"
#include "passes/lower/operators/rules.h"
#include "target/judge.h"

namespace onnx_rewrite::lower {
namespace {

bool is_weight(const Replacement& to, size_t index) {
  return to.context.judge->workload().kind_of(to.input(index)) == Workload::Kind::kConstant;
}

/// The rows of a product as the pixels of an image whose channels come last.
Extents rows_as_pixels(const Replacement& to) {
  Extents shape = to.extents(to.input(0));
  const Limit<int64_t>& max_batch = to.context.judge->profile().limits.max_batch;
  if (shape.size() == kImageRank) return shape;
  if (shape.size() == 2 && max_batch && shape[0].factor > max_batch->value) return {1, shape[0], 1, shape[1]};
  return {shape[0], product(std::span(shape).subspan(1, shape.size() - 2)), 1, shape.back()};
}

/// One that needs no more than a Conv has: a bias for each column.
bool is_plain_gemm(const Replacement& to) {
  const Value* bias = to.node.input(2);
  const auto is_row = [&] {
    return to.rank(*bias) > 0 && to.length(*bias, -1) == to.length(*to.node.output(0), 1) &&
           element_count(to.dims(*bias)) == to.length(*bias, -1);
  };
  return to.attribute<int64_t>("transA") == 0 && to.attribute<float>("alpha", 1) == 1 &&
         (!bias || (to.attribute<float>("beta", 1) == 1 && is_weight(to, 2) && is_row()));
}

void matmul_to_conv(Replacement& to) {
  if ((!to.is_rejected_for("operator") && !to.is_rejected_for("float-weights")) || !is_weight(to, 1) ||
      to.rank(to.input(0)) < 2 || to.rank(to.input(1)) != 2 || !is_floating(to.type(to.input(0))) ||
      (to.node.is("Gemm") && !is_plain_gemm(to)))
    return;
  if (to.type(to.input(0)) == ElementType::kDouble)
    refuse("unsupported-type", "ONNX Runtime has no Conv of doubles");
  const bool is_transposed = to.attribute<int64_t>("transB") != 0;
  const int64_t columns = to.length(to.input(1), is_transposed ? 0 : 1);
  const Extents pixels = rows_as_pixels(to);
  const Extent area = pixels[1] * pixels[2];
  const bool is_one_pixel = area.is_static() && area.factor == 1;
  const Operand image = is_one_pixel ? to.reshape(&to.input(0), {pixels[0], pixels[3], 1, 1})
                                     : to.transpose(to.reshape(&to.input(0), pixels), {0, 3, 1, 2});
  const Operand matrix = is_transposed ? &to.input(1) : to.transpose(&to.input(1), {1, 0});
  Operands inputs{image, to.reshape(matrix, {columns, -1, 1, 1})};
  if (to.node.input(2)) inputs.push_back(to.reshape(&to.input(2), {columns}));
  const Operand result = to.call("Conv", inputs, {{"kernel_shape", Dims{1, 1}}});
  Extents shape = to.extents(to.input(0));
  shape.back() = columns;
  to.give(to.reshape(is_one_pixel ? result : to.transpose(result, {0, 2, 3, 1}), shape));
}

void concat_on_channels(Replacement& to) {
  const int64_t axis = to.from_front(to.attribute<int64_t>("axis"));
  if (!to.is_rejected_for("attribute") || axis < 2) return;
  Dims swap = counting(to.rank(to.input(0)));
  std::swap(swap[1], swap[axis]);
  Operands parts;
  for (size_t i = 0; i < to.node.inputs().size(); ++i) parts.push_back(to.transpose(&to.input(i), swap));
  to.give(to.transpose(to.concat(parts, 1), swap));
}

/// Zero times an infinity or a NaN is NaN, and to hide those is often why a model has a Where.
void where_to_mul(Replacement& to) {
  const size_t zero = constant_number(&to.input(2)) == 0 ? 2 : 1;
  const Value& data = to.input(3 - zero);
  if (!to.is_rejected_for("operator") || constant_number(&to.input(zero)) != 0 ||
      to.rank(to.input(zero)) > std::max(to.rank(data), to.rank(to.input(0))) || !is_floating(to.type(data)))
    return;
  if (!is_always_finite(data, to.shapes))
    refuse("unknown-range", "'{}' may hold an infinity or a NaN, which a Mul by 0 would not hide",
           data.name());
  const Operand is_kept = zero == 2 ? &to.input(0) : to.call("Not", {&to.input(0)});
  to.give(to.call("Mul", {&data, to.cast(is_kept, to.type(data))}));
}

}  // namespace

Rules image_layer_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {lowering("matmul-to-conv", "Write a product with a weight as a 1 x 1 Conv", matmul_to_conv,
                   {"Gemm", "MatMul"}, kRounding),
          lowering("concat-on-channels", "Transpose the axis of a Concat to the channels", concat_on_channels,
                   {"Concat"}),
          lowering("where-to-mul", "Write a Where that puts zeros into finite data as a Mul", where_to_mul,
                   {"Where"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
