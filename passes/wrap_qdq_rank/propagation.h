// ONNX Runtime's optimizer repeats a per-tensor Q/DQ on the far side of a Squeeze or an Unsqueeze, and gets
// some of them wrong: it takes a missing zero point for uint8, and it builds nodes that it cannot run.
#pragma once

#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Gives `wide`, the rank-4 copy of `node`, an equal form that the optimizer gets right, or adds a caveat.
void withstand_propagation(const Node& node, NewNode& wide, Builder& builder, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
