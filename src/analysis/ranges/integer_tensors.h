// Integer tensors of any size, read a piece at a time.
#pragma once

#include "analysis/ranges/bounds.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

/// Whether the type is an integer type of whole bytes.
bool is_plain_integer(ElementType type);

/// The least and the greatest element. [0, 0] for an empty tensor, and the type's bounds unless it is plain.
Bounds bounds_of_elements(const Tensor& tensor);

/// A recipe for the same numbers in another type, each clamped to `limits` and to that type.
/// Both types are plain.
TensorPtr clamped_tensor(const TensorPtr& tensor, ElementType type, const Bounds& limits = {});

}  // namespace onnx_rewrite
