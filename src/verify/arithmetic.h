#pragma once

#include "ir/model.h"
#include "rewrite/fidelity.h"

namespace onnx_rewrite {

/// The narrowest of bfloat16, float16, float and double that the model computes in. A value that is only
/// stored or passed in a narrow type, and cast at once, does not count.
ElementType narrowest_arithmetic(const Model& model);

/// The type whose rounding a comparison allows for: the original's, or the float16 that a lossy pass brought
/// in.
ElementType arithmetic_to_allow(ElementType original, const Model& candidate, Fidelity fidelity);

}  // namespace onnx_rewrite
