// A caller's data, before any layer has read it. It may be of any size, and differ only in its last digits.
#pragma once

#include "passes/convert/float16/magnitudes.h"

namespace onnx_rewrite::float16 {

/// Whether the value holds elements of an input of the model.
bool is_unchanged_input(const Value* value);
/// Whether it is made of such elements and constants, element by element.
bool is_raw_input(const Value* value);

/// Whether the node normalizes raw data by constants which show that float16 cannot hold it: a mean that is
/// large, or far larger than the deviation.
bool standardizes_wide_data(const Node& node, size_t data, const Magnitudes& magnitudes);

}  // namespace onnx_rewrite::float16
