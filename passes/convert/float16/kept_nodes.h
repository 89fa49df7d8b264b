// Which nodes of a model stay in float, and why.
#pragma once

#include "passes/convert/float16/demands.h"
#include "rewrite/rule.h"

namespace onnx_rewrite::float16 {

/// Covers the nodes of the main graph and its subgraphs that have a float operand.
KeptNodes find_kept_nodes(const Model& model, const Magnitudes& magnitudes, Context& context);

bool has_float_operand(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::float16
