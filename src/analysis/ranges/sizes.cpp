#include "analysis/ranges/sizes.h"

#include <algorithm>
#include <vector>

#include "analysis/operators/axes.h"

namespace onnx_rewrite {

Bounds size_along(ShapeAnalysis& shapes, const Value* tensor, std::span<const int64_t> axes) {
  const int64_t rank = tensor ? shapes.rank(*tensor).value_or(-1) : -1;
  const auto is_outside = [&](int64_t axis) { return axis < -rank || axis >= rank; };
  if (rank < 0 || std::ranges::any_of(axes, is_outside)) return kAnySize;
  Bounds fixed_part{1, 1};
  Int128 room = kAnySize.high;  // What the fixed dimensions leave to the dynamic ones.
  bool is_dynamic = false;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const bool is_chosen = std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0;
    const std::optional<int64_t> size = shapes.static_dim(*tensor, axis);
    if (size) room /= std::max<int64_t>(*size, 1);
    if (size && is_chosen) fixed_part = fixed_part * Bounds{*size, *size};
    is_dynamic = is_dynamic || (!size && is_chosen);
  }
  if (!is_dynamic) return fixed_part;
  // Without room, the model itself denies the assumption.
  return room == 0 ? bounds_of_type(ElementType::kUint64) : fixed_part * Bounds{0, room};
}

Bounds size_of_axis(ShapeAnalysis& shapes, const Value* tensor, std::optional<int64_t> axis) {
  if (axis) return size_along(shapes, tensor, {&*axis, 1});
  const int64_t rank = tensor ? shapes.rank(*tensor).value_or(0) : 0;
  Bounds any = size_of_axis(shapes, tensor, 0);
  for (int64_t other = 1; other < rank; ++other) any = hull(any, size_of_axis(shapes, tensor, other));
  return any;
}

Bounds size_of_tensor(ShapeAnalysis& shapes, const Value* tensor) {
  return size_along(shapes, tensor, counting(tensor ? shapes.rank(*tensor).value_or(0) : 0));
}

}  // namespace onnx_rewrite
