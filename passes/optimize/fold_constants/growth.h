// Decides which steps of a constant graph go, so that the model grows by no more than the limit.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "passes/optimize/fold_constants/constant_graph.h"

namespace onnx_rewrite::fold {

struct Verdict {
  /// The steps whose outputs become constants. Those before them go for lack of readers.
  std::vector<const Node*> replaced;
  std::unordered_map<const Node*, Refusal> refusals;
  uint64_t added_bytes = 0;
};

/// Steps that are connected count as one fold. Judged one by one, a chain would creep past the limit, if not
/// in this run then in the next.
Verdict judge_growth(const ConstantGraph& graph, GrowthBudget& budget);

}  // namespace onnx_rewrite::fold
