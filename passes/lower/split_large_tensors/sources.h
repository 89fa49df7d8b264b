// Which operators can work in parts.
#pragma once

#include <optional>
#include <vector>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite::large {

/// For each input, the axis to take the same part of. Nothing for one that is needed whole.
using SourceAxes = std::vector<std::optional<int64_t>>;

/// What the node needs for a part of its output along `axis`. Nothing if it cannot work so. The shapes of its
/// operands are static.
std::optional<SourceAxes> source_axes(const Node& node, int64_t axis, ShapeAnalysis& shapes);

Dims static_dims(const Value& value, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::large
