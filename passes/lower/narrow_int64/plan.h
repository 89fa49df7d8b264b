// Which sites of a graph are worth narrowing.
#pragma once

#include <unordered_map>
#include <vector>

#include "passes/lower/narrow_int64/sites.h"

namespace onnx_rewrite {

/// Sites that values or nodes connect, in the graph's order. One patch narrows them.
using Region = std::vector<Site>;

struct NarrowingPlan {
  std::unordered_map<const Node*, Region> regions;  ///< By their first nodes.
  std::unordered_map<const Node*, Refusal> refusals;
};

NarrowingPlan plan_narrowing(const Graph& graph, ShapeAnalysis& shapes, RangeAnalysis& ranges);

}  // namespace onnx_rewrite
