#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// ONNX Runtime's float sums add in an order that depends on where the data lies in memory. Every tensor
/// starts at an aligned address, except a Scan's slice. This finds a patch that drops the copy between the
/// two.
std::optional<Refusal> find_reduced_slice(const Patch& patch, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
