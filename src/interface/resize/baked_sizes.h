// Signs that an exporter has worked a node's numbers out from the size that it traced.
#pragma once

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// `axis` is one of the node's first input, and `shapes` are those at the old size.
bool shows_old_size(const Node& node, int64_t axis, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
