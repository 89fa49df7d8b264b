// The runtime's optimizer removes some nodes first, so they do not keep two others apart.
#pragma once

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite::runtime_bugs {

/// Null unless the optimizer removes the node.
const Value* operand_of_no_op(const Node* node);

/// Likewise, and it sees a Cast to the type that its operand has.
const Value* operand_if_removed(const Node& node, ShapeAnalysis& shapes);

/// The one node that reads the first output once the no-ops are gone. Null if there is not just one.
const Node* sole_reader(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::runtime_bugs
