// QuantizeLinear and DequantizeLinear, of the standard domain and of com.microsoft.
#pragma once

#include "analysis/shapes.h"
#include "ir/node.h"

namespace onnx_rewrite {

bool is_quantize(const Node* node);
bool is_dequantize(const Node* node);

/// The type of the quantized side. `kUndefined` if it is not known.
ElementType storage_type(const Node& node, ShapeAnalysis& shapes);

/// The type of the other side, as far as the node's own attributes and scale tell.
ElementType real_type(const Node& node, ShapeAnalysis& shapes);

/// Whether two QuantizeLinear nodes give equal results on equal inputs.
bool quantize_alike(const Node& a, const Node& b);

/// Whether the node has one constant scale and zero point, with which dequantizing any stored number
/// and quantizing it again gives that number back.
bool round_trips_exactly(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
