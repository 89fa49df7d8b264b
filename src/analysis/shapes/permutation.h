#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/shapes.h"

namespace onnx_rewrite {

/// A Transpose's `perm`, with the default spelled out. Nothing if it is not known, or is no permutation.
std::optional<std::vector<int64_t>> permutation_of(const Node& transpose, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
