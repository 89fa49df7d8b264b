#pragma once

#include "ir/model.h"

namespace onnx_rewrite {

/// Rebuilds producers, use lists and order from the nodes, and throws std::logic_error where the stored
/// ones differ. It scans the whole model, so only tests and checking builds call it.
void assert_integrity(const Model& model);

}  // namespace onnx_rewrite
