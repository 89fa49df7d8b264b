// The places where a node has 64-bit integers, and whether each could do with int32.
#pragma once

#include <vector>

#include "analysis/ranges/ranges.h"
#include "passes/retype/site.h"

namespace onnx_rewrite {

const Narrowing& to_int32();

std::vector<Site> int64_sites_of(const Node& node, ShapeAnalysis& shapes, RangeAnalysis& ranges);

}  // namespace onnx_rewrite
