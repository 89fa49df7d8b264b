#pragma once

#include <cstdint>
#include <optional>

#include "ir/node.h"

namespace onnx_rewrite {

/// What is certain about types and shapes. It trusts graph inputs and constants, and never value_info.
class ShapeAnalysis {
 public:
  /// `kUndefined` if it is not known.
  static ElementType element_type(const Value& value);

  /// A negative axis counts from the end.
  static std::optional<int64_t> static_dim(const Value& value, int64_t axis);
};

}  // namespace onnx_rewrite
