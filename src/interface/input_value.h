// Reads the value that a user gives to an input.
#pragma once

#include <string_view>

#include "ir/declaration.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

/// `text` is a `.npy` file, or numbers such as `16000`, `true`, `1,2,3` or `[[1,2],[3,4]]`. One number fills
/// a fixed shape. Throws a usage error unless the value fits the input's type.
TensorPtr read_input_value(std::string_view text, const Declaration& input);

}  // namespace onnx_rewrite
