// Keeps the optimizing passes away from quantization. A back end runs a node quantized only if it stands
// right between DequantizeLinear and QuantizeLinear, and the Unsqueeze and Squeeze of a rank wrap stand right
// beside them.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Why the patch would change what is next to a QuantizeLinear or a DequantizeLinear.
std::optional<Refusal> find_quantized_neighbour(const Patch& patch);

}  // namespace onnx_rewrite
