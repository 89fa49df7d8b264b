#pragma once

#include <unordered_map>

#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

/// Null if the If is malformed, or a function's caller gives the branch.
const Graph* branch_for(const Node& node, bool condition);

/// Null unless the node is an If whose condition is known.
const Graph* taken_branch(const Node& node, ShapeAnalysis& shapes);

Patch replace_with_branch(const Node& node, const Graph& branch);

/// A branch may be valid only for the inputs that reach it, and a runtime that can see that refuses the whole
/// model. These are the values whose folding could show it, each with the node that would be objected to.
using FragileValues = std::unordered_map<const Value*, const Node*>;

FragileValues find_fragile_values(const Model& model, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::fold
