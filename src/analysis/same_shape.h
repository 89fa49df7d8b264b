#pragma once

#include <algorithm>

#include "analysis/shapes.h"

namespace onnx_rewrite {

/// In every run.
inline bool have_same_shape(const Facts& a, const Facts& b) {
  return a.shape && b.shape && std::ranges::equal(*a.shape, *b.shape, is_same);
}

inline bool have_same_shape(const Value& a, const Value& b, ShapeAnalysis& shapes) {
  return have_same_shape(shapes.of(a), shapes.of(b));
}

}  // namespace onnx_rewrite
