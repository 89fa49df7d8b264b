// Folds that round, and that change no weight of a layer.
#pragma once

#include "passes/optimize/folding/fold_sweep.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// `x + 0` is `x`, but for the sign of a zero.
Outcome drop_zero_shift(const Node& node, FoldSweep& sweep);

/// Two scales or two shifts by single numbers become one.
Outcome merge_scalar_steps(const Node& node, FoldSweep& sweep);

/// A Gemm reads past a Transpose, and may then sum in another order.
Outcome fold_transposes_into_gemm(const Node& node, FoldSweep& sweep);

}  // namespace onnx_rewrite
