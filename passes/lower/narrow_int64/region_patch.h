#pragma once

#include <unordered_map>

#include "passes/lower/narrow_int64/plan.h"

namespace onnx_rewrite {

/// The int32 copy of each constant, so that regions share a large one.
using NarrowConstants = std::unordered_map<const Value*, TensorPtr>;

Patch narrow_region(const Region& region, ShapeAnalysis& shapes, RangeAnalysis& ranges,
                    NarrowConstants& constants);

}  // namespace onnx_rewrite
