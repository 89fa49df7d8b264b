// Values that would agree even if much of the model were wrong.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "verify/reference.h"

namespace onnx_rewrite {

enum class Weakness { kNone, kEmpty, kConstant, kRoundingNoise, kEqualsInput, kNearZero };

Weakness weakness_of(size_t output, std::span<const Trial> trials);

/// Whether an output that is so weak shows nothing at all.
inline bool hides_errors(Weakness weakness) {
  return weakness == Weakness::kEmpty || weakness == Weakness::kConstant ||
         weakness == Weakness::kRoundingNoise;
}

std::vector<std::string> warn_of_weak_outputs(std::span<const std::string> names,
                                              std::span<const Trial> trials);

/// Whether some of the tensors, which may be null, hold two different numbers between them.
bool is_telling(std::span<const TensorPtr> contents);

}  // namespace onnx_rewrite
