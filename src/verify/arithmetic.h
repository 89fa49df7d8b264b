#pragma once

#include "ir/model.h"

namespace onnx_rewrite {

/// The narrowest of bfloat16, float16, float and double that the model computes in. A value that is only
/// stored or passed in a narrow type, and cast at once, does not count.
ElementType narrowest_arithmetic(const Model& model);

}  // namespace onnx_rewrite
