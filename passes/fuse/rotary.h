#pragma once

#include "passes/lower/operators/replacement.h"

namespace onnx_rewrite::fuse {

/// For the Add of `x * cos + concat(-second_half(x), first_half(x)) * sin`.
void rotary_to_operator(lower::Replacement& to);

}  // namespace onnx_rewrite::fuse
