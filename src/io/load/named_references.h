// Parts of a model that the IR keeps as bytes, yet that refer to values by name.
// Those values are pinned, and the names are kept from new values.
#pragma once

#include "io/load/tensor_importer.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// Quantization annotations.
void keep_annotated_values(const onnx::GraphProto& proto, Model& model, Graph& graph);

/// Training steps. Their external tensors become inline, since nothing would move them with the model.
void keep_training_values(onnx::ModelProto& proto, Model& model, TensorImporter& tensors);

}  // namespace onnx_rewrite
