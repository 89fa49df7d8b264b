// The arithmetic of a fold: a linear layer takes a scale and a shift into its weight and bias.
#pragma once

#include "passes/optimize/folding/linear_layer.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {

/// Either is null if it stays as it is.
struct FoldedParameters {
  TensorPtr weight;
  TensorPtr bias;
};

/// The parameters with which the layer gives `affine(layer(x))`.
OrRefusal<FoldedParameters> absorb_after(const LinearLayer& layer, const Affine& affine);

/// The parameters with which it gives `layer(affine(x))`. For a shift, ask `find_uneven_shift` first.
OrRefusal<FoldedParameters> absorb_before(const LinearLayer& layer, const Affine& affine);

/// What the model gains by that fold: a copy of a weight that others read, or of a bias that varies by
/// position.
uint64_t bytes_added_by(const LinearLayer& layer, const Affine& affine);

/// A constant that may vary by position, times a factor for each channel.
OrRefusal<TensorPtr> scale_channels(const TensorPtr& constant, const ChannelAxis& channels,
                                    std::span<const double> factors);

/// Replaces the layer with one that has the new parameters. The old ones stay for their other readers.
void write_layer(Builder& builder, const LinearLayer& layer, const FoldedParameters& folded, Operand input,
                 Operand output, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
