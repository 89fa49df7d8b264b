#pragma once

#include <optional>

#include "analysis/shapes.h"

namespace onnx_rewrite {

/// Counted from the front. Nothing if it is out of range, or negative and the rank is not known.
std::optional<int64_t> axis_from_front(int64_t axis, const Value& data, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
