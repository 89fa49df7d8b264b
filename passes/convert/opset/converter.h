#pragma once

#include <cstdint>

#include "ir/model.h"
#include "rewrite/options.h"
#include "rewrite/report.h"

namespace onnx_rewrite::opset {

/// Takes the model and its functions to that opset. If a node cannot follow, it throws an error that names
/// the node, and the model is of no further use.
void convert_nodes(Model& model, int64_t goal, const PassOptions& options, PassReport& report);

}  // namespace onnx_rewrite::opset
