// Follows an input through the nodes that only move it, shift it or scale it.
#pragma once

#include <vector>

#include "verify/inputs/interface.h"

namespace onnx_rewrite {

/// The uses of the value and of those that hold the same numbers, except for the ones that pass them on.
std::vector<Use> final_uses(const Value& input);

/// Where the input's values come out near 0, or meet a constant that they are clipped to or compared with.
/// A shift or a scale that values from -1 to 1 suit anyway is left out.
std::vector<Landmark> find_landmarks(const Value& input, ElementType type);

}  // namespace onnx_rewrite
