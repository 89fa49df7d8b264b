// ONNX Runtime's optimizer repeats a per-tensor Q/DQ on the far side of a Slice, a Squeeze and the like, and
// gets some of them wrong: it takes a missing zero point for uint8, and it builds nodes that it cannot run.
#pragma once

#include "ir/node.h"

namespace onnx_rewrite {

/// Whether the optimizer would repeat this QuantizeLinear or DequantizeLinear.
bool is_propagated(const Node& node);

/// By anything but a QuantizeLinear. The optimizer cannot put a pair on such an edge.
bool is_read_in_subgraph(const Value& value);

}  // namespace onnx_rewrite
