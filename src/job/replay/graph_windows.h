// The time of a test load grows with the square of the number of nodes, so a long graph is loaded in parts.
#pragma once

#include <cstddef>
#include <functional>

#include "io/encoded_model.h"

namespace onnx_rewrite {

inline constexpr size_t kWindowNodes = 4000;

/// Visits models of overlapping runs of the main graph's nodes, as long as `visit` returns true. `encoded` is
/// `model`, with or without its weights. A run is left out if it only repeats earlier ones, or reads a value
/// of unknown type.
void for_each_window(const Model& model, const EncodedModel& encoded,
                     const std::function<bool(const EncodedModel&)>& visit);

}  // namespace onnx_rewrite
