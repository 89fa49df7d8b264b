// Recognizes bilinear sampling that is written out: Floor, Clip, four gathers, and a sum of weighted corners.
// Exporters of deformable convolution write that.
#pragma once

#include <optional>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite::lower {

/// The places to sample at along one axis, in pixels: a tensor, or one slice of it.
struct Coordinate {
  const Value* source = nullptr;
  std::optional<std::pair<int64_t, int64_t>> axis_and_index;

  bool operator==(const Coordinate&) const = default;
};

/// Its sizes are those of the elements in their order, whatever shapes the tensors have.
struct Sampling {
  const Value* image = nullptr;
  bool has_image_channels_last = false;
  bool has_result_channels_last = false;
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t height = 1;
  int64_t width = 1;
  int64_t points = 1;  ///< For each item of the batch.
  Coordinate row;
  Coordinate column;

  bool operator==(const Sampling&) const = default;
};

/// If `sum` gives such samples, with indices beyond the image clamped to its border.
std::optional<Sampling> find_blend(const Node& sum, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::lower
