// What a pair does to numbers beyond its range.
#pragma once

#include <optional>
#include <string>

#include "analysis/quantization.h"
#include "passes/quantization/remove_qdq/pair.h"

namespace onnx_rewrite {

/// False where a float8 pair turns such numbers into NaN or infinity.
bool saturates(const QdqPair& pair);

/// Why the pair may be doing the work of a Relu or a Clip that its quantizer dropped.
std::optional<std::string> why_saturation_matters(const QdqPair& pair);

/// Whether the data is known to lie inside the pair's range, give or take a step.
bool stays_in_range(const QdqPair& pair);

/// The bounds of a Clip that saturates like the pair. A refusal's detail says why there is none.
OrRefusal<Interval> clip_bounds(const QdqPair& pair);

}  // namespace onnx_rewrite
