// Slice, whose lists are attributes before opset 10 and inputs from then on.
#pragma once

#include <limits>
#include <map>
#include <optional>

#include "analysis/shapes/shapes.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {

inline constexpr int64_t kOpenEnd = std::numeric_limits<int64_t>::max();

/// Indices below this can be added and multiplied. ONNX Runtime takes this one for an open end.
inline constexpr int64_t kLargeIndex = std::numeric_limits<int32_t>::max();

struct Cut {
  int64_t start = 0;
  int64_t end = kOpenEnd;
  int64_t step = 1;

  bool operator==(const Cut&) const = default;
};

/// By axis, counted from the front.
using Cuts = std::map<int64_t, Cut>;

/// Nothing unless all lists are constant and well formed.
std::optional<Cuts> read_cuts(const Node& slice, ShapeAnalysis& shapes);

/// Without outputs. Steps other than 1 need opset 10.
NewNode slice_node(Builder& builder, Operand data, const Cuts& cuts);

}  // namespace onnx_rewrite
