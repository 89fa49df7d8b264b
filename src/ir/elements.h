// Reads a tensor's bytes as numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Nothing unless the type is bool or an integer type and every element fits.
std::optional<std::vector<int64_t>> read_integers(const Tensor& tensor);

/// Nothing unless the type is bool, an integer type, or a floating type of 16 bits or more.
std::optional<std::vector<double>> read_numbers(const Tensor& tensor);

}  // namespace onnx_rewrite
