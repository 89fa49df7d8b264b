#pragma once

#include <cstddef>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/graph.h"

namespace onnx_rewrite {

/// Further back than an optimizer's patterns go.
inline constexpr int kNeighbourhoodDepth = 16;

/// For each node, a hash of it and of its ancestors that far back.
std::vector<size_t> hash_neighbourhoods(const Graph& graph, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
