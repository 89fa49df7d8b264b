// Changes a size such as an image's height, along which a graph may mix elements.
//
// No node is edited. It has to be proved instead that the graph holds no number that depends on the size.
#pragma once

#include <span>

#include "interface/resize/size_change.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// Throws an input error that names the node where the proof ends, and then has changed nothing.
void change_extents(Model& model, std::span<const SizeChange> changes);

}  // namespace onnx_rewrite
