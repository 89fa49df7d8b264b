#include "passes/optimize/folding/absorb.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "passes/optimize/folding/parameters.h"
#include "passes/optimize/folding/precision.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {
namespace {

OrRefusal<TensorPtr> scale_tensor(const Tensor& tensor, const WeightLayout& layout, WeightAxis axis,
                                  std::span<const double> factors, std::span<const double> bias,
                                  std::string_view role) {
  const auto recipe = std::make_shared<ScaledWeight>(ScaledWeight::of(tensor, layout));
  recipe->scale(axis, factors);
  if (auto refusal = find_overflow(tensor.type, recipe->peaks(), role)) return *refusal;
  if (auto refusal = find_underflow(*recipe, axis, recipe->peaks(), bias, role)) return *refusal;
  return TensorPtr(
      std::make_shared<Tensor>(Tensor{.type = tensor.type, .dims = tensor.dims, .bytes = recipe}));
}

/// `affine(beta * bias)`, or null if that is no change. Gemm's bias may vary by position.
OrRefusal<TensorPtr> transform_bias(const LinearLayer& layer, const Affine& affine) {
  if (!affine.shifts() && (!layer.bias || !affine.scales())) return TensorPtr();
  const ChannelAxis channels =
      layer.is_convolution() ? ChannelAxis{.count = layer.output.count} : layer.output;
  if (!layer.bias) return make_parameter(layer.weight->type, channels.constant_dims(), affine.shift, "bias");
  const OrRefusal<TensorPtr> bias = repeat_for_channels(layer.bias, channels);
  if (!bias) return bias.refusal();
  std::vector<double> numbers = precise_numbers(**bias);
  const int64_t stride = channels.stride_in((*bias)->dims);
  double largest_merged = 0;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const size_t channel = i / stride % channels.count;
    const double scaled = layer.beta * numbers[i] * affine.scale[channel];
    if (affine.peak_shift[channel] != 0) largest_merged = std::max(largest_merged, std::abs(scaled));
    numbers[i] = scaled + affine.shift[channel];
  }
  OrRefusal<TensorPtr> folded = make_parameter(layer.weight->type, (*bias)->dims, std::move(numbers), "bias");
  if (!folded) return folded;
  if (auto refusal = find_cancellation_after(layer.weight->type, largest_merged)) return *refusal;
  return folded;
}

/// Empty unless the bias is one number for each output channel.
std::vector<double> channel_bias(const LinearLayer& layer, const TensorPtr& bias) {
  const bool is_per_channel = bias && bias->element_count() == layer.output.count &&
                              (layer.is_convolution() || layer.output.is_uniform_in_channels(bias->dims));
  return is_per_channel ? precise_numbers(*bias) : std::vector<double>();
}

/// A scale on the inputs may leave each of them a large weight, and still wipe out a small output channel.
std::optional<Refusal> find_lost_output(const LinearLayer& layer, const Tensor& weight,
                                        const TensorPtr& bias) {
  const ScaledWeight recipe = ScaledWeight::of(weight, layer.layout);
  return find_underflow(recipe, layer.output_axis, recipe.find_peaks(layer.output_axis),
                        channel_bias(layer, bias), "weight");
}

}  // namespace

OrRefusal<FoldedParameters> absorb_after(const LinearLayer& layer, const Affine& affine) {
  const OrRefusal<TensorPtr> bias = transform_bias(layer, affine);
  if (!bias) return bias.refusal();
  if (!affine.scales()) return FoldedParameters{.bias = *bias};
  const OrRefusal<TensorPtr> weight = scale_tensor(*layer.weight, layer.layout, layer.output_axis,
                                                   affine.scale, channel_bias(layer, *bias), "weight");
  if (!weight) return weight.refusal();
  return FoldedParameters{*weight, *bias};
}

OrRefusal<FoldedParameters> absorb_before(const LinearLayer& layer, const Affine& affine) {
  Affine on_output = Affine::identity(layer.output.count);
  if (affine.shifts()) {
    if (auto refusal = find_amplified_shift(layer, affine)) return *refusal;
    on_output.shift =
        ScaledWeight::of(*layer.weight, layer.layout).weighted_sums(layer.output_axis, affine.shift);
    for (double& shift : on_output.shift) shift *= layer.alpha;
  }
  const OrRefusal<TensorPtr> bias = transform_bias(layer, on_output);
  if (!bias) return bias.refusal();
  if (!affine.scales()) return FoldedParameters{.bias = *bias};
  const OrRefusal<TensorPtr> weight =
      scale_tensor(*layer.weight, layer.layout, other_axis(layer.output_axis), affine.scale, {}, "weight");
  if (!weight) return weight.refusal();
  const TensorPtr plain_bias = layer.beta == 1 ? layer.bias : nullptr;
  if (auto refusal = find_lost_output(layer, **weight, *bias ? *bias : plain_bias)) return *refusal;
  return FoldedParameters{*weight, *bias};
}

uint64_t bytes_added_by(const LinearLayer& layer, const Affine& affine) {
  const Value& weight = *layer.node->input(layer.weight_index);
  // A float16 copy counts as a float one, so that halving a model does not let a second run grow it.
  const uint64_t weighting = layer.weight->type == ElementType::kFloat16 ? 2 : 1;
  uint64_t bytes =
      affine.scales() ? weighting * bytes_added_by_replacing(weight, *layer.weight, layer.weight->byte_size())
                      : 0;
  if (layer.bias && !layer.is_convolution() && !layer.output.is_uniform_in_channels(layer.bias->dims)) {
    const uint64_t repeated =
        layer.bias->byte_size() * layer.output.count / layer.output.extent_in(layer.bias->dims);
    bytes += bytes_added_by_replacing(*layer.node->input(2), *layer.bias, repeated);
  }
  return bytes;
}

OrRefusal<TensorPtr> scale_channels(const TensorPtr& constant, const ChannelAxis& channels,
                                    std::span<const double> factors) {
  const OrRefusal<TensorPtr> repeated = repeat_for_channels(constant, channels);
  if (!repeated) return repeated.refusal();
  const Tensor& tensor = **repeated;
  const int64_t inner = channels.stride_in(tensor.dims);
  const WeightLayout layout{
      .rows = tensor.element_count() / channels.count / inner, .columns = channels.count, .inner = inner};
  return scale_tensor(tensor, layout, WeightAxis::kColumns, factors, {}, "constant");
}

void write_layer(Builder& builder, const LinearLayer& layer, const FoldedParameters& folded, Operand input,
                 Operand output, ShapeAnalysis& shapes) {
  const Node& node = *layer.node;
  builder.replace_weights();
  NewNode replacement = builder.clone_and_replace(node);
  replacement.inputs[1 - layer.weight_index] = input;
  replacement.outputs = {output};
  if (folded.weight) replacement.inputs[layer.weight_index] = builder.constant(folded.weight, "weight");
  if (!folded.bias) {
    builder.add(std::move(replacement));
    return;
  }
  const Operand bias = builder.constant(folded.bias, "bias");
  if (takes_bias(node, shapes)) {
    if (node.is("MatMul")) replacement.op = "Gemm";
    replacement.inputs.resize(3);
    replacement.inputs[2] = bias;
    erase_attribute(replacement, "beta");
    builder.add(std::move(replacement));
    return;
  }
  const Operand product = builder.fresh("product");
  replacement.outputs = {product};
  builder.add(std::move(replacement));
  builder.add({.op = "Add", .inputs = {product, bias}, .outputs = {output}, .place = &node});
}

}  // namespace onnx_rewrite
