// The constants that a fold reads and writes.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/constants/parameters.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// The content of a constant of a floating type, also behind nodes that only reshape it.
OrRefusal<TensorPtr> read_parameter(const Value& value, ShapeAnalysis& shapes);

/// What the model gains when `replacement_bytes` take the place of the parameter for one of its readers.
uint64_t bytes_added_by_replacing(const Value& parameter, const Tensor& content, uint64_t replacement_bytes);

/// A parameter's numbers. Those that an earlier fold made come as they were before rounding.
std::vector<double> precise_numbers(const Tensor& parameter);

/// A small tensor that remembers its numbers for `precise_numbers`. `role` names it in a refusal.
OrRefusal<TensorPtr> make_parameter(ElementType type, Dims dims, std::vector<double> numbers,
                                    std::string_view role);

}  // namespace onnx_rewrite
