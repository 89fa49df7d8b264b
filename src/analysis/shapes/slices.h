#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/shapes/node_view.h"

namespace onnx_rewrite {

/// What a Slice takes of one axis, with negative and clamped indices resolved.
struct AxisSlice {
  Dim first;
  Dim count;
  std::optional<int64_t> step = 1;
};

/// One for each axis of the input.
std::vector<AxisSlice> read_slices(const NodeView& slice);

}  // namespace onnx_rewrite
