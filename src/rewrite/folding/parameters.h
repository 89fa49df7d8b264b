// The constants that a fold reads and writes.
#pragma once

#include <string_view>
#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Whether the node gives its first input's elements in the same order, perhaps in another shape.
bool keeps_elements(const Node& node);

/// Whether the value is a stored tensor, perhaps reshaped, converted or dequantized. A user takes such
/// a value for a constant, so a fold that cannot use it owes a reason.
bool is_parameter(const Value* value);

/// The content of a constant of a floating type, also behind nodes that only reshape it.
OrRefusal<TensorPtr> read_parameter(const Value& value, ShapeAnalysis& shapes);

/// A parameter's numbers. Those that an earlier fold made come as they were before rounding.
std::vector<double> precise_numbers(const Tensor& parameter);

/// A small tensor that remembers its numbers for `precise_numbers`. `role` names it in a refusal.
OrRefusal<TensorPtr> make_parameter(ElementType type, Dims dims, std::vector<double> numbers,
                                    std::string_view role);

}  // namespace onnx_rewrite
