// Bounds on sizes. They rest on the analysis's one assumption: a tensor has fewer than 2^31 elements, where
// an empty axis counts as 1.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/ranges/bounds.h"
#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

inline constexpr Bounds kAnySize{0, INT32_MAX};

/// Of the product of those dimensions. A negative axis counts from the end.
Bounds size_along(ShapeAnalysis& shapes, const Value* tensor, std::span<const int64_t> axes);

/// Of one dimension, or of any if the axis is not known.
Bounds size_of_axis(ShapeAnalysis& shapes, const Value* tensor, std::optional<int64_t> axis);

/// Of the number of elements.
Bounds size_of_tensor(ShapeAnalysis& shapes, const Value* tensor);

}  // namespace onnx_rewrite
