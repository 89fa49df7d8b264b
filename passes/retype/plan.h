// Which sites of a graph are worth narrowing.
#pragma once

#include <unordered_map>
#include <vector>

#include "passes/retype/site.h"

namespace onnx_rewrite {

/// Sites that values or nodes connect, in the graph's order. One patch narrows them.
using Region = std::vector<Site>;

struct NarrowingPlan {
  std::unordered_map<const Node*, Region> regions;  ///< By their first nodes.
  std::unordered_map<const Node*, Refusal> refusals;
};

/// `sites` are those of one graph, in its order.
NarrowingPlan plan_narrowing(std::vector<Site> sites, const Narrowing& narrowing, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
