#include "passes/optimize/folding/linear_layer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/windows.h"
#include "passes/optimize/folding/parameters.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

Refusal malformed(const Node& node) {
  return decline("malformed", "the weight, bias and attributes of the {} '{}' do not fit together",
                 node.op().name, node.label());
}

OrRefusal<LinearLayer> describe_convolution(LinearLayer layer) {
  const Dims& dims = layer.weight->dims;
  const int64_t groups = layer.node->attribute_or<int64_t>("group", 1).value_or(0);
  if (dims.size() < 3 || groups < 1 || dims[0] % groups != 0) return malformed(*layer.node);
  layer.layout = {groups, dims[0] / groups, dims[1], *element_count(std::span(dims).subspan(2))};
  const int64_t rank = std::ssize(dims);
  layer.output = {dims[0], rank - 2, rank};
  layer.input = {dims[1] * groups, rank - 2, rank};
  if (layer.node->is("ConvTranspose")) {
    layer.output_axis = WeightAxis::kColumns;
    std::swap(layer.input, layer.output);
  }
  if (layer.bias && layer.bias->dims != Dims{layer.output.count}) return malformed(*layer.node);
  return layer;
}

OrRefusal<LinearLayer> describe_product(LinearLayer layer, ShapeAnalysis& shapes) {
  const Node& node = *layer.node;
  const Dims& dims = layer.weight->dims;
  if (dims.size() != 2) {
    return decline("weight-rank", "the weight of '{}' has the shape [{}], and only a matrix folds",
                   node.label(), fmt::join(dims, ","));
  }
  if (node.is("Gemm") && node.graph().opset() < 7)
    return decline(kOpsetCode,
                   "before opset 7, Gemm broadcasts by rules of its own. Export the model at a later one");
  const std::optional<int64_t> rank = node.is("Gemm") ? 2 : shapes.rank(*layer_input(&node));
  const bool is_on_left = layer.weight_index == 0;
  if (is_on_left && !rank)
    return decline("unknown-shape", "the rank of '{}' is not known", layer_input(&node)->name());

  const bool turns_weight = node.attribute_or<int64_t>(is_on_left ? "transA" : "transB", 0) != 0;
  const bool turns_input = node.attribute_or<int64_t>(is_on_left ? "transB" : "transA", 0) != 0;
  const bool has_outputs_in_rows = is_on_left != turns_weight;
  const bool is_vector = rank == 1;
  layer.layout = {.rows = dims[0], .columns = dims[1]};
  layer.output_axis = has_outputs_in_rows ? WeightAxis::kRows : WeightAxis::kColumns;
  layer.output = {dims[has_outputs_in_rows ? 0 : 1], is_on_left && !is_vector ? 1 : 0, rank};
  layer.input = {dims[has_outputs_in_rows ? 1 : 0], is_on_left != turns_input && !is_vector ? 1 : 0, rank};
  layer.alpha = node.attribute_or<float>("alpha", 1).value_or(1);
  layer.beta = node.attribute_or<float>("beta", 1).value_or(1);
  if (layer.bias && find_widening(*node.input(2), layer.bias->dims, layer.output)) return malformed(node);
  return layer;
}

bool may_pad(const Node& conv, ShapeAnalysis& shapes) {
  const SlidingWindows windows = windows_of(conv, shapes);
  return windows.empty() || std::ranges::any_of(windows, [](const SlidingWindow& window) {
           return window.awaits_length || window.pad_begin != 0 || window.pad_end != 0;
         });
}

}  // namespace

const Value* layer_input(const Node* node) {
  if (!node || !node->input(0) || !node->input(1) || !node->output(0)) return nullptr;
  if (node->is("Conv") || node->is("ConvTranspose")) return node->input(0);
  if (!node->is("Gemm") && !node->is("MatMul")) return nullptr;
  if (is_parameter(node->input(1))) return node->input(0);
  return is_parameter(node->input(0)) ? node->input(1) : nullptr;
}

std::optional<ChannelAxis> plain_convolution_channels(const Value& output) {
  const Node* node = output.producer();
  if (!node || output.uses().size() != 1 || !(node->is("Conv") || node->is("ConvTranspose")))
    return std::nullopt;
  const TensorPtr weight = constant_of(node->input(1));
  if (!weight || weight->element_count() == 0) return std::nullopt;
  const OrRefusal<LinearLayer> layer = describe_convolution({.node = node, .weight = weight});
  return layer ? std::optional(layer->output) : std::nullopt;
}

bool takes_bias(const Node& layer, ShapeAnalysis& shapes) {
  return !layer.is("MatMul") || (layer.graph().opset() >= 7 && shapes.rank(*layer_input(&layer)) == 2);
}

Refusal no_bias(const Node& layer) {
  return decline(
      "no-bias",
      "the MatMul '{}' has no bias to take a shift, and is not known to multiply two matrices as Gemm does",
      layer.label());
}

OrRefusal<LinearLayer> read_linear_layer(const Node& node, ShapeAnalysis& shapes) {
  if (auto refusal = find_attribute_reference(node)) return *refusal;
  LinearLayer layer{.node = &node, .weight_index = layer_input(&node) == node.input(0) ? 1U : 0U};
  const OrRefusal<TensorPtr> weight = read_parameter(*node.input(layer.weight_index), shapes);
  if (!weight) return weight.refusal();
  layer.weight = *weight;
  if (node.input(2)) {
    const OrRefusal<TensorPtr> bias = read_parameter(*node.input(2), shapes);
    if (!bias) return bias.refusal();
    layer.bias = *bias;
  }
  return layer.is_convolution() ? describe_convolution(layer) : describe_product(layer, shapes);
}

std::optional<Refusal> find_uneven_shift(const LinearLayer& layer, ShapeAnalysis& shapes) {
  if (layer.node->is("ConvTranspose")) {
    return decline("shift-before-conv-transpose",
                   "the outputs of '{}' sum different numbers of inputs, so a shift before it is no bias",
                   layer.node->label());
  }
  if (layer.node->is("Conv") && may_pad(*layer.node, shapes)) {
    return decline("padding", "'{}' pads its input with zeros, so a shift before it is no bias at the border",
                   layer.node->label());
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
