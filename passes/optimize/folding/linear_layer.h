// Conv, ConvTranspose, Gemm and MatMul as one thing: a weight between input and output channels.
#pragma once

#include <optional>

#include "passes/optimize/folding/channels.h"
#include "passes/optimize/folding/scaled_weight.h"

namespace onnx_rewrite {

/// The input that a linear layer multiplies by its weight. Null for other nodes, such as a MatMul of
/// two computed values.
const Value* layer_input(const Node* node);

/// A Conv or ConvTranspose with a constant weight, and no other reader of its output. It reads no weight.
std::optional<ChannelAxis> plain_convolution_channels(const Value& output);

/// MatMul has no bias, and can become a Gemm only where it multiplies two matrices.
bool takes_bias(const Node& layer, ShapeAnalysis& shapes);
Refusal no_bias(const Node& layer);

struct LinearLayer {
  const Node* node = nullptr;
  size_t weight_index = 1;
  TensorPtr weight;
  TensorPtr bias;  ///< Null if it has none.
  WeightLayout layout;
  WeightAxis output_axis = WeightAxis::kRows;
  ChannelAxis input;
  ChannelAxis output;
  double alpha = 1;  ///< Gemm's factors on the product and on the bias.
  double beta = 1;

  bool is_convolution() const { return node->is("Conv") || node->is("ConvTranspose"); }
};

/// For a node that has a `layer_input`.
OrRefusal<LinearLayer> read_linear_layer(const Node& node, ShapeAnalysis& shapes);

/// Why a shift of the layer's input would not move all of an output channel by the same amount.
std::optional<Refusal> find_uneven_shift(const LinearLayer& layer, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
