#pragma once

#include "passes/lower/operators/replacement.h"

namespace onnx_rewrite::tune {

using lower::Replacement;
using Rewrite = void(Replacement&);

Rewrite respell_gelu;
Rewrite respell_norm;

Rewrite multiply_small_factors_first;
Rewrite merge_scaled_residual;

Rewrite drop_nan_guard;

Rewrite leave_batch_size_open;
Rewrite lift_tiny_probabilities;

Rewrite conv_1d_to_2d;
Rewrite resize_by_scales;

Rewrite tiles_to_transpose;
Rewrite drop_expand_before_matmul;

}  // namespace onnx_rewrite::tune
