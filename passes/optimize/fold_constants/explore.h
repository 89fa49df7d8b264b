#pragma once

#include <span>

#include "passes/optimize/fold_constants/evaluator.h"

namespace onnx_rewrite::fold {

/// How large a value on the way may be: `spare` bytes, plus `factor` times the constants that it is made of.
struct Room {
  uint64_t spare = 0;
  uint64_t factor = 0;
};

/// Finds what follows from nodes with constant inputs, and how large each value is. It evaluates only what
/// tells a size, or whether a step is safe.
ConstantGraph explore(std::span<const Node* const> seeds, Room room, Evaluator& evaluator);

}  // namespace onnx_rewrite::fold
