// How the kernel of a convolution or a pool moves along its spatial axes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

struct SlidingWindow {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  /// Further room at the end, which is no padding: that of `ceil_mode`, or of `output_padding`.
  int64_t overhang = 0;
  bool awaits_length = false;  ///< The last three depend on a dynamic length, and are not filled in.

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
};

using SlidingWindows = std::vector<SlidingWindow>;

bool pads_automatically(const Node& node);

/// With `auto_pad`, `ceil_mode` and `output_shape` resolved as ONNX Runtime does. Empty if the node is
/// malformed, or its kernel is not known.
SlidingWindows windows_of(const Node& node, ShapeAnalysis& shapes);

inline bool lacks_kernel_shape(const Node& node) {
  return node.is("Conv") && !node.attribute("kernel_shape");
}

/// The weight's dimensions after those of the channels. Nothing unless they are static, and none is empty.
inline std::optional<std::vector<int64_t>> kernel_of_weight(const Node& conv, ShapeAnalysis& shapes) {
  constexpr size_t kChannelAxes = 2;
  if (!conv.input(1)) return std::nullopt;
  const std::optional<Shape>& shape = shapes.of(*conv.input(1)).shape;
  if (!shape || shape->size() <= kChannelAxes) return std::nullopt;
  std::optional<std::vector<int64_t>> kernel = numbers_of(std::span(*shape).subspan(kChannelAxes));
  if (kernel && std::ranges::min(*kernel) < 1) return std::nullopt;
  return kernel;
}

}  // namespace onnx_rewrite
