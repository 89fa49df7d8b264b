#pragma once

#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// The model in ONNX's text syntax, without its large tensors. For reading: the printer loses data.
std::string to_text(const Model& model);

/// A declaration's type in the same syntax, such as `float[N,3]` or `seq(int64[?])`.
std::string type_text(const Declaration& declaration);

}  // namespace onnx_rewrite
