#pragma once

#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

/// For a Reshape or an Expand whose target is computed: the same with a constant one, if there is such.
Outcome fix_target(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::fold
