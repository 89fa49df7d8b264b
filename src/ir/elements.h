// Reads a tensor's bytes as numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Nothing unless the type is bool or an integer type and every element fits.
std::optional<std::vector<int64_t>> read_integers(const Tensor& tensor);

/// Nothing unless the type is bool, an integer type, or a floating type of 16 bits or more.
std::optional<std::vector<double>> read_numbers(const Tensor& tensor);

/// The same for bytes that are laid out like raw_data.
std::optional<std::vector<double>> decode_numbers(ElementType type, std::string_view raw_data, size_t count);

}  // namespace onnx_rewrite
