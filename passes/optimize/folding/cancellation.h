// Whether a fold would lose digits. A large shift usually cancels a large part of the data, and what is left
// is exact only while the shift is applied by itself. docs/passes/fold-affine.md has the bounds.
#pragma once

#include <optional>

#include "passes/optimize/folding/linear_layer.h"

namespace onnx_rewrite {

/// For `layer(affine(x))`, where the shift would move behind the layer's sum.
std::optional<Refusal> find_cancellation_before(const LinearLayer& layer, const Affine& affine);

/// The same, for a shift that would be multiplied by large weights, or by a large scale behind the layer. It
/// reads the weight.
std::optional<Refusal> find_amplified_shift(const LinearLayer& layer, const Affine& affine);

/// For `affine(layer(x))`, where terms of this size would be merged into the bias.
std::optional<Refusal> find_cancellation_after(ElementType type, double largest_term);

}  // namespace onnx_rewrite
