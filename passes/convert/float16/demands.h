// Some operators turn a small error into a large one. What computes their operands stays in float too.
#pragma once

#include <unordered_map>

#include "passes/convert/float16/magnitudes.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite::float16 {

/// The nodes that stay in float, with the reasons.
using KeptNodes = std::unordered_map<const Node*, Refusal>;

/// Adds those operators, and goes back from each as far as the nearest layers.
void keep_demanded(const Graph& main, const Magnitudes& magnitudes, ShapeAnalysis& shapes, KeptNodes& kept);

/// The inputs that must not even arrive as float16, with the reasons.
std::unordered_map<const Value*, Refusal> find_demanded_inputs(const Graph& main,
                                                               const Magnitudes& magnitudes,
                                                               ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::float16
