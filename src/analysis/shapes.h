#pragma once

#include <cstdint>
#include <optional>

#include "ir/node.h"

namespace onnx_rewrite {

/// What is certain about types and shapes. It trusts graph inputs and constants, and never value_info.
class ShapeAnalysis {
 public:
  /// `kUndefined` if it is not known.
  ElementType element_type(const Value& value);

  std::optional<int64_t> rank(const Value& value);

  /// A negative axis counts from the end.
  std::optional<int64_t> static_dim(const Value& value, int64_t axis);

  /// Whether the two dimensions are equal in every run.
  bool same_dim(const Value& a, int64_t a_axis, const Value& b, int64_t b_axis);
};

}  // namespace onnx_rewrite
