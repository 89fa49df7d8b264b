// What a graph can take, and what keeps a patch from being applied.
#pragma once

#include <optional>

#include "ir/graph.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// A function has none. Up to IR 3 each would be one more input, which a subgraph's owner does not feed.
bool can_have_initializers(const Graph& graph);

/// Before opset 9 a Constant node holds only floats.
bool fits_constant_node(const Graph& graph, ElementType type);

/// Whether the graph can take a constant of that type, in either form.
bool can_hold(const Graph& graph, ElementType type);

/// Where a new constant for the graph's nodes goes. Null if there is no such place.
const Graph* home_of_constant(const Graph& graph, ElementType type);

/// Why the new nodes would not mean in this model what the pass takes them to mean.
std::optional<Refusal> find_obstacle(const Patch& patch);

}  // namespace onnx_rewrite
