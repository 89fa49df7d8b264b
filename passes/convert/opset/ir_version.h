#pragma once

#include <cstdint>

#include "ir/model.h"

namespace onnx_rewrite::opset {

/// The last that lists every initializer among the inputs.
inline constexpr int64_t kOldestIrVersion = 3;

/// Constants stay constants, and defaults stay defaults, or it throws.
void move_ir_version(Model& model, int64_t version);

/// Throws if the model's opset or content came with a later IR version.
void require_ir_version(const Model& model, int64_t version);

/// The oldest that suits the model's opset and content. Never 3, which would change the list of inputs.
int64_t oldest_fitting_ir_version(const Model& model);

}  // namespace onnx_rewrite::opset
