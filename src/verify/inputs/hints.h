// Guesses from a graph at which inputs it accepts and which take it down another path.
// A wrong guess costs a run, never a verdict.
#pragma once

#include "verify/inputs/interface.h"

namespace onnx_rewrite {

/// Sets the range, the choices and the landmarks from the nodes that read `input`.
void add_hints(const Value& input, InputSpec& spec);

std::vector<int64_t> suggest_sizes(const Model& model);

bool has_branches(const Model& model);

}  // namespace onnx_rewrite
