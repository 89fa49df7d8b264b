// Finds tensors with the same bits, and reads as little of them as it can.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// The groups of two or more that are equal in type, dimensions and bits, as ascending indices. A tensor is
/// read a piece at a time, and only while another one matches it so far.
std::vector<std::vector<size_t>> group_equal_tensors(std::span<const TensorPtr> tensors);

/// Whether every element has the bits of the first. False for strings, packed types and empty tensors.
bool is_uniform(const Tensor& tensor);

}  // namespace onnx_rewrite
