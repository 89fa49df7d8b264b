// Valid int32 nodes that ONNX Runtime 1.24.2 would not load, or would compute wrongly.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

std::optional<Refusal> find_runtime_fault(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
