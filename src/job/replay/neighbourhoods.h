#pragma once

#include <cstddef>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/graph.h"

namespace onnx_rewrite {

/// For each node, a hash of it and of what it is computed from, further back than an optimizer's patterns go.
std::vector<size_t> hash_neighbourhoods(const Graph& graph, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
