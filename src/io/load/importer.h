#pragma once

#include <memory>
#include <vector>

#include "io/flaws.h"
#include "io/load/tensor_importer.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct ImportedModel {
  std::unique_ptr<Model> model;
  std::vector<Flaw> flaws;  ///< Repaired in `model`.
};

/// Builds the IR, and empties `proto` as it goes. What is left of each message once the IR has taken
/// its part is kept as bytes, which is how unknown and present-but-empty fields survive.
ImportedModel import_model(onnx::ModelProto& proto, TensorImporter& tensors);

}  // namespace onnx_rewrite
