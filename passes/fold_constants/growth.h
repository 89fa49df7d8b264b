// Decides which steps of a constant graph go, so that the model grows by no more than the limit.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "passes/fold_constants/constant_graph.h"

namespace onnx_rewrite::fold {

/// A result up to this size takes about the room of the node that it replaces, or is nothing beside the
/// limit.
uint64_t negligible_bytes(uint64_t limit);

struct Verdict {
  /// The steps whose outputs become constants. Those before them go for lack of readers.
  std::vector<const Node*> replaced;
  std::unordered_map<const Node*, Refusal> refusals;
};

/// Steps that are connected count as one fold. Judged one by one, a chain would creep past the limit, if not
/// in this run then in the next.
Verdict judge_growth(const ConstantGraph& graph, uint64_t limit);

}  // namespace onnx_rewrite::fold
