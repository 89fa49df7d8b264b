#pragma once

#include <algorithm>

#include "analysis/shapes.h"

namespace onnx_rewrite {

/// In every run.
inline bool have_same_shape(const Value& a, const Value& b, ShapeAnalysis& shapes) {
  const std::optional<Shape>& first = shapes.of(a).shape;
  const std::optional<Shape>& second = shapes.of(b).shape;
  return first && second && std::ranges::equal(*first, *second, is_same);
}

}  // namespace onnx_rewrite
