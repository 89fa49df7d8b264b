// Stated sizes that no longer hold, as after an export at batch 1 whose inputs were then made dynamic.
//
// ONNX Runtime's optimizer believes them, and folds a Shape to them. That is harmless until a rewrite makes a
// Shape read such a value, or one computed from it.
#pragma once

#include <optional>
#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// Removes the stated sizes that the shape analysis contradicts, and those that it cannot confirm where a
/// Shape or a Size depends on them. Returns a warning if there were any of the first kind.
std::optional<std::string> remove_stale_sizes(Model& model);

}  // namespace onnx_rewrite
