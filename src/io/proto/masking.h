// Hides from ONNX's checker what it would stop at, so that it covers the rest. These edit a copy that will
// not be saved.
#pragma once

#include "io/proto/messages.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// Hides the spelling `ai.onnx`, operators in the default domain that are not ONNX's, and the IR version,
/// opsets and element types that are newer than our ONNX.
void mask_for_onnx(onnx::ModelProto& proto);

/// Makes up the ranks and output types that the checker demands. Shape inference must not see them.
void fill_in_interface(onnx::GraphProto& graph);

/// Removes the masked nodes, and those that lack a type without them. Shape inference would overlook every
/// fault after the first such node.
void drop_masked_nodes(onnx::GraphProto& graph);

/// Whether the model has what the checker is known to reject, or prints a warning about.
bool is_known_to_need_masking(const Model& model);

}  // namespace onnx_rewrite
