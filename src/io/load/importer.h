#pragma once

#include <memory>

#include "io/load/tensor_importer.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct ImportedModel {
  std::unique_ptr<Model> model;
  bool was_unsorted = false;
};

/// Builds the IR, and empties `proto` as it goes. What is left of each message once the IR has taken
/// its part is kept as bytes, which is how unknown and present-but-empty fields survive.
ImportedModel import_model(onnx::ModelProto& proto, TensorImporter& tensors);

}  // namespace onnx_rewrite
