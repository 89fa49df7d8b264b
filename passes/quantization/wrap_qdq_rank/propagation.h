// Keeps a wrapped node clear of the faults that analysis/propagation.h describes.
#pragma once

#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Gives `wide`, the rank-4 copy of `node`, an equal form that the optimizer gets right, or adds a caveat.
void withstand_propagation(const Node& node, NewNode& wide, Builder& builder, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
