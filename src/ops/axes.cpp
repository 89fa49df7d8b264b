#include "ops/axes.h"

namespace onnx_rewrite {

std::optional<int64_t> axis_from_front(int64_t axis, const Value& data, ShapeAnalysis& shapes) {
  const std::optional<int64_t> rank = shapes.rank(data);
  if (axis < 0) axis += rank.value_or(0);
  return axis < 0 || (rank && axis >= *rank) ? std::nullopt : std::optional(axis);
}

}  // namespace onnx_rewrite
