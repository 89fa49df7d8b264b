#pragma once

#include "io/proto/messages.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// Hides from ONNX's own tools what ONNX Runtime accepts and they reject: the runtime's operators in the
/// default domain, and the spelling `ai.onnx`. `proto` is a copy that will not be saved.
void mask_for_onnx(onnx::ModelProto& proto);

/// False if masking would change nothing. Far quicker than masking.
bool may_need_masking(const Model& model);

}  // namespace onnx_rewrite
