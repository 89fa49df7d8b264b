// Whether a fold would lose digits, or leave the range of its type. A large shift usually cancels a large
// part of the data, and what is left is exact only while the shift is applied by itself.
// docs/passes/fold-affine.md has the bounds.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "passes/optimize/folding/linear_layer.h"
#include "passes/optimize/folding/scaled_weight.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// For `layer(affine(x))`, where the shift would move behind the layer's sum.
std::optional<Refusal> find_cancellation_before(const LinearLayer& layer, const Affine& affine);

/// The same, for a shift that would be multiplied by large weights, or by a large scale behind the layer. It
/// reads the weight.
std::optional<Refusal> find_amplified_shift(const LinearLayer& layer, const Affine& affine);

/// For `affine(layer(x))`, where terms of this size would be merged into the bias.
std::optional<Refusal> find_cancellation_after(ElementType type, double largest_term);

/// A `role`, such as "bias", names the numbers in the refusal.
std::optional<Refusal> find_overflow(ElementType type, std::span<const double> numbers,
                                     std::string_view role);

/// Single small elements are harmless: what counts is the largest of each channel along `axis`, which
/// `peaks` lists. `bias` is empty, or what is added to each of those channels.
std::optional<Refusal> find_underflow(const ScaledWeight& weight, WeightAxis axis,
                                      std::span<const double> peaks, std::span<const double> bias,
                                      std::string_view role);

}  // namespace onnx_rewrite
