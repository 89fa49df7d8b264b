// ONNX Runtime's own operators, of which ONNX has no schema. These rules give the types too.
#include <utility>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/rules.h"

namespace onnx_rewrite {
namespace {

void take_type(NodeView& view, size_t input) { view.output().type = view.input(input).type; }

/// The first input with another last dimension.
void set_last_dim(NodeView& view, const Dim& last) {
  Shape shape = view.shape(0);
  require(!shape.empty());
  shape.back() = last;
  view.set_shape(std::move(shape));
}

void infer_quantize(NodeView& view) {
  view.output().type = view.has_input(2) ? view.input(2).type : ElementType::kUint8;
  view.set_shape(view.shape(0));
}

void infer_dequantize(NodeView& view) {
  take_type(view, 1);
  view.set_shape(view.shape(0));
}

void infer_quantized_binary(NodeView& view) {
  take_type(view, 0);
  view.set_shape(view.broadcast(view.shape(0), view.shape(3)));
}

void infer_quantized_global_pool(NodeView& view) {
  take_type(view, 0);
  Shape shape(view.shape(0).size(), 1);
  const int64_t channels = view.integer("channels_last", 0) != 0 ? -1 : 1;
  shape[normalized_axis(channels, shape.size())] = view.dim(0, channels);
  shape[0] = view.dim(0, 0);
  view.set_shape(std::move(shape));
}

/// The last output is the sum before it is normalized.
void infer_skip_normalization(NodeView& view) {
  like_first_input(view);
  view.output(3) = view.output(0);
}

void infer_embedding(NodeView& view) {
  take_type(view, 2);
  view.set_shape({view.dim(0, 0), view.dim(0, 1), view.dim(2, 1)});
  view.output(1).type = ElementType::kInt32;
  view.set_shape({view.dim(0, 0)}, 1);
}

void infer_attention(NodeView& view) {
  take_type(view, 0);
  const auto sizes = view.attribute("qkv_hidden_sizes", std::vector<int64_t>());
  set_last_dim(view, sizes.size() == 3 ? Dim(sizes[2]) : floor_div(view.dim(1, 1), 3));
}

/// Packed layouts have other ranks, and stay unknown.
void infer_multi_head_attention(NodeView& view) {
  take_type(view, 0);
  require(view.shape(0).size() == 3 && view.shape(2).size() == 3);
  set_last_dim(view, view.dim(2, 2));
}

void infer_group_query_attention(NodeView& view) {
  take_type(view, 0);
  set_last_dim(view, view.has_input(1) ? view.dim(0, -1) : Dim());
}

void infer_fused_matmul(NodeView& view) {
  take_type(view, 0);
  require(view.integer("transBatchA", 0) == 0 && view.integer("transBatchB", 0) == 0);
  const auto operand = [&](size_t index, std::string_view transposed) {
    Shape shape = view.shape(index);
    if (view.integer(transposed, 0) != 0 && shape.size() >= 2)
      std::swap(shape[shape.size() - 2], shape.back());
    return shape;
  };
  view.set_shape(matmul_shape(view, operand(0, "transA"), operand(1, "transB")));
}

/// Its result has the type of its scales.
void infer_integer_matmul(NodeView& view) {
  take_type(view, 2);
  view.set_shape(matmul_shape(view, view.shape(0), view.shape(1)));
}

void infer_packed_matmul(NodeView& view) {
  take_type(view, 0);
  set_last_dim(view, view.integer("N", -1));
}

void infer_split_gelu(NodeView& view) {
  take_type(view, 0);
  set_last_dim(view, floor_div(view.dim(0, -1), 2));
}

void infer_fused_conv(NodeView& view) {
  take_type(view, 0);
  infer_conv(view, 1);
}

}  // namespace

void add_runtime_rules(ShapeRules& rules) {
  const auto add = [&](std::initializer_list<std::string_view> names, const ShapeRule& rule) {
    rules.add(names, rule, kMicrosoftDomain);
  };
  add({"QuantizeLinear"}, infer_quantize);
  add({"DequantizeLinear"}, infer_dequantize);
  add({"QLinearAdd", "QLinearMul"}, infer_quantized_binary);
  add({"QLinearGlobalAveragePool"}, infer_quantized_global_pool);
  add({"Gelu", "FastGelu", "BiasGelu", "QuickGelu", "BiasAdd", "BiasSoftmax", "GroupNorm", "RotaryEmbedding",
       "QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax"},
      like_first_input);
  add({"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"}, infer_skip_normalization);
  add({"EmbedLayerNormalization"}, infer_embedding);
  add({"Attention"}, infer_attention);
  add({"MultiHeadAttention"}, infer_multi_head_attention);
  add({"GroupQueryAttention"}, infer_group_query_attention);
  add({"FusedMatMul", "FusedGemm"}, infer_fused_matmul);
  add({"DynamicQuantizeMatMul", "MatMulIntegerToFloat"}, infer_integer_matmul);
  add({"MatMulNBits"}, infer_packed_matmul);
  add({"BiasSplitGelu"}, infer_split_gelu);
  add({"FusedConv"}, infer_fused_conv);
  // It puts these in the default domain. The result has the type of the scale.
  rules.add({"LayerNormalization", "SimplifiedLayerNormalization"}, infer_dequantize);
}

}  // namespace onnx_rewrite
