// Why a node has to stay in float, as far as it and its operands tell.
#pragma once

#include <optional>

#include "passes/convert/float16/magnitudes.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite::float16 {

std::optional<Refusal> find_hazard(const Node& node, const Magnitudes& magnitudes, ShapeAnalysis& shapes,
                                   Idioms& idioms);

/// Nothing if float16 holds such numbers.
std::optional<Refusal> find_range_fault(const Value& value, const Magnitude& magnitude);

}  // namespace onnx_rewrite::float16
