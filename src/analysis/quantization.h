// QuantizeLinear and DequantizeLinear, of the standard domain and of com.microsoft.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/ranges/interval.h"
#include "analysis/shapes/shapes.h"
#include "ir/node.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

bool is_quantize(const Node* node);
bool is_dequantize(const Node* node);
inline bool is_qdq(const Node* node) { return is_quantize(node) || is_dequantize(node); }

/// Whether the node reads a DequantizeLinear and feeds a QuantizeLinear.
bool is_quantized_unit(const Node& node);

/// The type of the quantized side. `kUndefined` if it is not known.
ElementType storage_type(const Node& node, ShapeAnalysis& shapes);

/// The type of the other side, as far as the node's own attributes and scale tell.
ElementType real_type(const Node& node, ShapeAnalysis& shapes);

/// The type of a QuantizeLinear's data. `kUndefined` if it is not known.
ElementType quantizer_input_type(const Node& node, ShapeAnalysis& shapes);

/// The zeros that stand for a zero point which is left out. The scale has to be constant.
TensorPtr implied_zero_point(const Node& node, ElementType storage);

/// How several scales are spread over the data.
struct ScaleLayout {
  int64_t axis = 1;
  int64_t block_size = 0;
};

/// With the defaults filled in. Nothing if a function's caller sets either.
std::optional<ScaleLayout> scale_layout(const Node& node);

/// Whether the node has just one scale. Nothing if the scale's shape does not tell.
std::optional<bool> is_per_tensor(const Node& node, ShapeAnalysis& shapes);

/// One element as ONNX Runtime computes it: in float, whatever type it is then rounded to.
inline double dequantized(double stored, double scale, double zero_point) {
  return static_cast<float>(stored - zero_point) * static_cast<float>(scale);
}

/// Whether two QuantizeLinear nodes give equal results on equal inputs.
bool quantize_alike(const Node& a, const Node& b);

/// Whether a DequantizeLinear gives `a` other scales or zero points than one gives `b`. Qualcomm's provider
/// knows a quantized constant by its name, and keeps only the first scale for it.
bool are_dequantized_apart(const Value& a, const Value& b);

/// Whether the node has one constant scale and zero point, with which dequantizing any stored number
/// and quantizing it again gives that number back.
bool round_trips_exactly(const Node& node, ShapeAnalysis& shapes);

/// Every type that a DequantizeLinear reads.
std::span<const ElementType> storage_types();

/// The finite numbers of one of `storage_types`. Nothing for another type.
std::optional<Interval> storage_range(ElementType type);

/// Whether the tensor holds floats, or one of `storage_types`.
bool has_stored_numbers(const Tensor& tensor);

}  // namespace onnx_rewrite
