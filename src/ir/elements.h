// Reads a tensor's bytes as numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Nothing unless the type is bool or an integer type and every element fits.
std::optional<std::vector<int64_t>> read_integers(const Tensor& tensor);

/// Nothing unless the type is bool, an integer type, or a floating type of 16 bits or more.
std::optional<std::vector<double>> read_numbers(const Tensor& tensor);

/// For bytes of any real type, float8 and packed ones too. Fills `numbers` from element `first` on, and reads
/// no more of the tensor than that.
void unpack_numbers(const Tensor& tensor, uint64_t first, std::span<double> numbers);
std::vector<double> unpack_numbers(const Tensor& tensor);

}  // namespace onnx_rewrite
