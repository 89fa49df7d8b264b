// Whether folded numbers fit their type. A `role`, such as "bias", names them in the refusal.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "passes/optimize/folding/scaled_weight.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

std::optional<Refusal> find_overflow(ElementType type, std::span<const double> numbers,
                                     std::string_view role);

/// Single small elements are harmless: what counts is the largest of each channel along `axis`, which
/// `peaks` lists. `bias` is empty, or what is added to each of those channels.
std::optional<Refusal> find_underflow(const ScaledWeight& weight, WeightAxis axis,
                                      std::span<const double> peaks, std::span<const double> bias,
                                      std::string_view role);

}  // namespace onnx_rewrite
