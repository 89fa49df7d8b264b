// The order of a graph's nodes.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace onnx_rewrite {

/// What the graphs nested in `node` read from the graphs around them. A value may repeat.
std::vector<const Value*> captured_values(const Node& node);

/// For two nodes of one graph.
bool comes_before(const Node* a, const Node* b);

/// Puts every node after the nodes that it reads from, and otherwise keeps the order.
/// Returns whether anything moved. Throws if there is a cycle.
bool sort_topologically(Graph& graph);

}  // namespace onnx_rewrite
