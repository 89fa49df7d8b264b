// The size of a convolution's kernel, where only its weight gives it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/shapes.h"

namespace onnx_rewrite {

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
