// The types that quantization stores: packed integers, and floats of 8 bits or fewer too.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/ranges/interval.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

/// Every type that a DequantizeLinear reads.
std::span<const ElementType> storage_types();

/// The finite numbers of one of `storage_types`. Nothing for another type.
std::optional<Interval> storage_range(ElementType type);

/// Whether the tensor holds floats, or one of `storage_types`.
bool has_stored_numbers(const Tensor& tensor);

}  // namespace onnx_rewrite
