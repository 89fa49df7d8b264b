// Valid int32 nodes that would keep ONNX Runtime 1.24.2 from loading the model.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

std::optional<Refusal> find_runtime_fault(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
