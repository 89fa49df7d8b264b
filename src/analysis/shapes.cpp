#include "analysis/shapes.h"

#include "analysis/constants.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

StatedType trusted_type(const Value& value) {
  if (const TensorPtr tensor = constant_of(&value)) return stated_type_of(*tensor);
  const bool is_model_input = value.is_graph_input() && value.graph().is_main();
  return is_model_input ? value.declaration()->type.value_or(StatedType()) : StatedType();
}

}  // namespace

ElementType ShapeAnalysis::element_type(const Value& value) { return trusted_type(value).element; }

std::optional<int64_t> ShapeAnalysis::rank(const Value& value) {
  const StatedType type = trusted_type(value);
  return type.shape ? std::optional(std::ssize(*type.shape)) : std::nullopt;
}

bool ShapeAnalysis::same_dim(const Value& a, int64_t a_axis, const Value& b, int64_t b_axis) {
  const std::optional<int64_t> size = static_dim(a, a_axis);
  return size && size == static_dim(b, b_axis);
}

std::optional<int64_t> ShapeAnalysis::static_dim(const Value& value, int64_t axis) {
  const StatedType type = trusted_type(value);
  if (!type.shape) return std::nullopt;
  const int64_t rank = std::ssize(*type.shape);
  if (axis < -rank || axis >= rank) return std::nullopt;
  return (*type.shape)[axis < 0 ? axis + rank : axis].size;
}

}  // namespace onnx_rewrite
