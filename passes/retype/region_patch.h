#pragma once

#include <unordered_map>

#include "passes/retype/plan.h"

namespace onnx_rewrite {

/// The narrow copy of each constant, so that regions share a large one.
using NarrowConstants = std::unordered_map<const Value*, TensorPtr>;

Patch narrow_region(const Region& region, const Narrowing& narrowing, ShapeAnalysis& shapes,
                    NarrowConstants& constants);

}  // namespace onnx_rewrite
