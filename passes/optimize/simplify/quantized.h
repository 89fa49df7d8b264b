// Keeps simplify away from quantization. A back end runs a node quantized only if it stands right between
// DequantizeLinear and QuantizeLinear, and the Unsqueeze and Squeeze of a rank wrap stand right beside them.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite::simplify_rules {

/// Why the patch would change what is next to a QuantizeLinear or a DequantizeLinear.
std::optional<Refusal> find_quantized_neighbour(const Patch& patch);

/// Why ONNX Runtime's optimizer would fail on a value that the patch makes a subgraph read.
std::optional<Refusal> find_faulty_propagation(const Patch& patch);

}  // namespace onnx_rewrite::simplify_rules
