#pragma once

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// What a DequantizeLinear of a constant gives. Its bytes are computed when they are read, a piece at a time.
OrRefusal<TensorPtr> dequantized_tensor(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
