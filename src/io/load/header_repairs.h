#pragma once

#include <vector>

#include "io/flaws.h"
#include "io/proto/messages.h"

namespace onnx_rewrite {

/// Imports each domain that the model or a function uses without an import. A model that imports nothing at
/// all is left alone, since that is how a truncated file looks.
void add_missing_imports(onnx::ModelProto& proto, std::vector<Flaw>& flaws);

/// Keeps the last entry for each key of the model's metadata, which is the one that ONNX Runtime reports.
void drop_repeated_keys(onnx::ModelProto& proto, std::vector<Flaw>& flaws);

}  // namespace onnx_rewrite
