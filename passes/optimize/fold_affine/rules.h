// The rules of fold-affine.
#pragma once

#include <utility>
#include <vector>

#include "passes/optimize/folding/affine_step.h"
#include "passes/optimize/folding/fold_sweep.h"
#include "passes/optimize/folding/run.h"

namespace onnx_rewrite {

/// Folds the run that starts with `first` into the layer that it comes from.
Outcome fold_into_producer(const AffineStep& first, FoldSweep& sweep);

/// Folds the run that ends with `last` into the layer that reads it.
Outcome fold_into_reader(const AffineStep& last, FoldSweep& sweep);

/// `x + 0` is `x`, but for the sign of a zero.
Outcome drop_zero_shift(const Node& node, FoldSweep& sweep);
/// Two scales or two shifts by single numbers become one.
Outcome merge_scalar_steps(const Node& node, FoldSweep& sweep);
/// A Gemm reads past a Transpose, and may then sum in another order.
Outcome fold_transposes_into_gemm(const Node& node, FoldSweep& sweep);

/// The most steps in one patch. The rest of a longer run folds in later ones.
inline constexpr size_t kMaxRunLength = 64;

/// The patch for the longest of the runs that folds, else the refusal of the longest. They ascend in length.
template <typename Fold>
Outcome fold_longest(const std::vector<Run>& runs, Fold fold) {
  Outcome first_refusal = kNotACandidate;
  for (size_t length = runs.size(); length > 0; --length) {
    Outcome outcome = fold(runs[length - 1]);
    if (std::holds_alternative<Patch>(outcome)) return outcome;
    if (length == runs.size()) first_refusal = std::move(outcome);
  }
  return first_refusal;
}

}  // namespace onnx_rewrite
