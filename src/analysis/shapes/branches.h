// Which branches run, and what their values depend on.
#pragma once

#include <functional>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// Null if the If is malformed, or a function's caller gives the branch.
const Graph* branch_for(const Node& node, bool condition);

/// Null unless the node is an If whose condition is known.
const Graph* taken_branch(const Node& node, ShapeAnalysis& shapes);

/// Visits the values and all that they are computed from, into and out of subgraphs. The walk goes past a
/// value only where `is_new` returns true.
void walk_back_from(ValueList values, const std::function<bool(const Value&)>& is_new);

}  // namespace onnx_rewrite
