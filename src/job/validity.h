#pragma once

#include "io/encoded_model.h"

namespace onnx_rewrite {

/// Throws an invalid-input error if the ONNX checker objects to the model.
void require_valid(const Model& model, CheckDepth depth);

}  // namespace onnx_rewrite
