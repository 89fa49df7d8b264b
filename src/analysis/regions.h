#pragma once

#include <functional>
#include <vector>

#include "ir/node.h"

namespace onnx_rewrite {

/// In order, the nodes of one graph that are joined to `start` by values that `connects` accepts. If given,
/// `belongs` has to accept each node too.
std::vector<const Node*> region_around(const Node& start, const std::function<bool(const Value&)>& connects,
                                       const std::function<bool(const Node&)>& belongs = {});

/// Whether it is an output of its graph, or is read in a subgraph.
bool leaves_its_graph(const Value& value);

}  // namespace onnx_rewrite
