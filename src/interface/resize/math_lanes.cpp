// The lanes of the operators that compute.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "analysis/operators/effects.h"
#include "interface/resize/lane_finder.h"

namespace onnx_rewrite {
namespace {

void elementwise_lanes(LaneFinder& node) {
  std::vector<size_t> inputs(node.view.input_count());
  std::iota(inputs.begin(), inputs.end(), 0);
  constexpr int64_t kFirstWithVariadicBroadcast = 8;
  const bool needs_one_shape = node.view.opset() < kFirstWithVariadicBroadcast &&
                               node.view.node().is_one_of({"Max", "Mean", "Min", "Sum"});
  node.broadcast(inputs, node.output_rank(), needs_one_shape ? Lane::kNoInput : 0);
}

void unary_lanes(LaneFinder& node) { node.keep_all_but(Lane::kNoAxis); }

void dropout_lanes(LaneFinder& node) {
  if (is_inference_dropout(node.view.node())) unary_lanes(node);
}

void quantization_lanes(LaneFinder& node) {
  if (node.is_single(1)) {
    unary_lanes(node);
  } else {
    node.keep_all_but(node.axis(1), node.rank(1) > 1 ? 3 : 1);
  }
}

void first_axis_lane(LaneFinder& node) { node.add({{0, 0}}, 0); }

/// MaxPool's indices count through the whole batch.
void pool_lanes(LaneFinder& node) {
  if (!is_read(node.view.node().output(1))) first_axis_lane(node);
}

void batch_norm_lanes(LaneFinder& node) {
  if (node.view.node().outputs().size() == 1 && node.view.integer("training_mode", 0) == 0 &&
      node.view.integer("spatial", 1) == 1)
    node.keep_all_but(1);
}

void layer_norm_lanes(LaneFinder& node) { node.broadcast({0, 1, 2}, node.axis(-1), /*first_broadcast=*/1); }

void softmax_lanes(LaneFinder& node) {
  constexpr int64_t kFirstWithOneAxis = 13;
  if (node.view.opset() >= kFirstWithOneAxis) {
    node.keep_all_but(node.axis(-1));
  } else {
    node.keep([&](int64_t axis) { return axis < node.axis(1); });
  }
}

void lanes_beside(LaneFinder& node, const std::vector<size_t>& reduced) {
  const bool keeps_axes = node.view.integer("keepdims", 1) != 0;
  int64_t next = 0;
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    const bool is_reduced = std::ranges::count(reduced, axis) > 0;
    if (!is_reduced) node.add({{0, axis}}, next);
    if (!is_reduced || keeps_axes) ++next;
  }
}

void reduction_lanes(LaneFinder& node) {
  const auto listed = node.view.list("axes", 1);
  if (listed && !listed->empty()) {
    lanes_beside(node, node.view.axes(1, node.rank()));
  } else if (node.view.integer("noop_with_empty_axes", 0) != 0) {
    unary_lanes(node);
  }
}

void cumulative_lanes(LaneFinder& node) {
  const std::optional<int64_t> axis = node.view.scalar(1).number();
  require(axis.has_value());
  node.keep_all_but(static_cast<int64_t>(normalized_axis(*axis, node.rank())));
}

/// The first operand is input 0, and the second is input `right`.
void product_lanes(LaneFinder& node, size_t right, bool has_rows, bool has_columns) {
  const int64_t left_rank = node.rank();
  const int64_t right_rank = node.rank(right);
  const int64_t stacked = std::max({left_rank, right_rank, int64_t{2}}) - 2;
  for (int64_t axis = 0; axis < stacked; ++axis)
    node.add({{0, axis - stacked + left_rank - 2}, {right, axis - stacked + right_rank - 2}}, axis,
             /*first_broadcast=*/0);
  if (has_rows && left_rank > 1) node.add({{0, left_rank - 2}}, stacked);
  if (has_columns && right_rank > 1) node.add({{right, right_rank - 1}}, node.output_rank() - 1);
}

void integer_product_lanes(LaneFinder& node) {
  if (node.is_single(2) && (node.is_single(3) || node.rank(3) == 1)) product_lanes(node, 1, true, false);
}

void quantized_product_lanes(LaneFinder& node) {
  if (node.is_single(1) && node.is_single(6) && node.rank(4) <= 1) product_lanes(node, 3, true, false);
}

void gemm_lanes(LaneFinder& node) {
  const int64_t bias_rank = node.view.has_input(2) ? node.rank(2) : 0;
  node.add({{0, node.view.integer("transA", 0) != 0 ? 1 : 0}, {2, bias_rank - 2}}, 0, /*first_broadcast=*/2);
  node.add({{1, node.view.integer("transB", 0) != 0 ? 0 : 1}, {2, bias_rank - 1}}, 1, /*first_broadcast=*/2);
}

/// One label for each axis. Those of an ellipsis are small numbers, counted from its end.
std::string einsum_labels(std::string term, int64_t rank) {
  const size_t ellipsis = term.find("...");
  if (ellipsis != std::string::npos) {
    term.erase(ellipsis, 3);
    for (char label = 1; std::ssize(term) < rank; ++label) term.insert(ellipsis, 1, label);
  }
  require(std::ssize(term) == rank && rank < 'A');
  return term;
}

void einsum_lanes(LaneFinder& node) {
  const std::string equation =
      absl::StrReplaceAll(node.view.attribute<std::string>("equation", ""), {{" ", ""}});
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> terms = absl::StrSplit(sides.front(), ',');
  require(sides.size() == 2 && terms.size() == node.view.input_count());
  const std::string result = einsum_labels(sides.back(), node.output_rank());
  for (int64_t axis = 0; axis < std::ssize(result); ++axis) {
    LaneFinder::InputAxes inputs;
    for (size_t i = 0; i < terms.size(); ++i) {
      const std::string labels = einsum_labels(terms[i], node.rank(i));
      require(labels.find(result[axis]) == labels.rfind(result[axis]));
      if (const size_t place = labels.find(result[axis]); place != std::string::npos)
        inputs.emplace_back(i, place);
    }
    node.add(inputs, axis);
  }
}

void recurrent_lanes(LaneFinder& node) {
  const int64_t batch = node.view.integer("layout", 0) == 0 ? 1 : 0;
  Lane& lane = node.add({{0, batch}, {4, 0}, {5, batch}, {6, batch}}, batch);
  if (!lane.outputs.empty()) lane.outputs.front() = 2 * batch;
}

void attention_lanes(LaneFinder& node) {
  const int64_t mask = node.view.has_input(3) && node.rank(3) == 4 ? 0 : Lane::kNoAxis;
  node.add({{0, 0}, {1, 0}, {2, 0}, {3, mask}, {4, 0}, {5, 0}, {6, 0}}, 0);
}

void rotary_lanes(LaneFinder& node) {
  const int64_t tables = node.view.has_input(3) ? Lane::kNoAxis : 0;
  node.add({{0, 0}, {1, tables}, {2, tables}, {3, 0}}, 0);
}

void add_elementwise_lanes(LaneRules& rules) {
  rules.add({"Add",
             "And",
             "BitShift",
             "BitwiseAnd",
             "BitwiseOr",
             "BitwiseXor",
             "Div",
             "Equal",
             "Greater",
             "GreaterOrEqual",
             "Less",
             "LessOrEqual",
             "Max",
             "Mean",
             "Min",
             "Mod",
             "Mul",
             "Or",
             "Pow",

             "Sub",
             "Sum",
             "Where",
             "Xor",

             "com.microsoft.QLinearAdd",
             "com.microsoft.QLinearMul"},
            elementwise_lanes);
  rules.add({"Abs",
             "Acos",
             "Acosh",
             "Asin",
             "Asinh",
             "Atan",
             "Atanh",
             "BitwiseNot",
             "Cast",
             "CastLike",
             "Ceil",
             "Celu",
             "Clip",
             "Cos",
             "Cosh",
             "Elu",
             "Erf",
             "Exp",
             "Floor",
             "Gelu",
             "HardSigmoid",
             "HardSwish",
             "Identity",
             "IsInf",
             "IsNaN",
             "LeakyRelu",
             "Log",
             "Mish",
             "Neg",
             "Not",
             "Reciprocal",
             "Relu",
             "Round",
             "Selu",
             "Shrink",
             "Sigmoid",
             "Sign",
             "Sin",
             "Sinh",
             "Softplus",
             "Softsign",
             "Sqrt",
             "Swish",
             "Tan",
             "Tanh",
             "ThresholdedRelu",
             "com.microsoft.Gelu",
             "com.microsoft.QuickGelu",
             "com.microsoft.QLinearSigmoid",
             "com.microsoft.QLinearLeakyRelu"},
            unary_lanes);
  rules.add({"PRelu", "com.microsoft.BiasGelu", "com.microsoft.FastGelu"},
            [](LaneFinder& node) { node.broadcast({0, 1}, node.rank(), /*first_broadcast=*/1); });
  rules.add({"Dropout"}, dropout_lanes);
  rules.add({"QuantizeLinear", "DequantizeLinear", "com.microsoft.QuantizeLinear",
             "com.microsoft.DequantizeLinear"},
            quantization_lanes);
}

void add_layer_lanes(LaneRules& rules) {
  rules.add({"Conv", "ConvInteger", "ConvTranspose", "QLinearConv", "InstanceNormalization",
             "GroupNormalization", "LRN", "DepthToSpace", "SpaceToDepth", "Col2Im", "STFT"},
            first_axis_lane);
  rules.add({"AveragePool", "LpPool", "MaxPool", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"},
            pool_lanes);
  rules.add({"GridSample"}, [](LaneFinder& node) { node.add({{0, 0}, {1, 0}}, 0); });
  rules.add({"DeformConv"}, [](LaneFinder& node) { node.add({{0, 0}, {2, 0}, {4, 0}}, 0); });
  rules.add({"BatchNormalization"}, batch_norm_lanes);
  rules.add({"LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"}, layer_norm_lanes);
  rules.add({"Softmax", "LogSoftmax", "Hardmax"}, softmax_lanes);
  rules.add({"LSTM", "GRU", "RNN"}, recurrent_lanes);
  rules.add({"Attention"}, attention_lanes);
  rules.add({"RotaryEmbedding"}, rotary_lanes);
}

}  // namespace

void add_math_lanes(LaneRules& rules) {
  add_elementwise_lanes(rules);
  add_layer_lanes(rules);
  rules.add({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean",
             "ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare"},
            reduction_lanes);
  rules.add({"ArgMax", "ArgMin"},
            [](LaneFinder& node) { lanes_beside(node, {static_cast<size_t>(node.axis(0))}); });
  rules.add({"TopK", "LpNormalization"}, [](LaneFinder& node) { node.keep_all_but(node.axis(-1)); });
  rules.add({"CumSum"}, cumulative_lanes);
  rules.add({"MatMul"}, [](LaneFinder& node) { product_lanes(node, 1, true, true); });
  rules.add({"MatMulInteger"}, integer_product_lanes);
  rules.add({"QLinearMatMul"}, quantized_product_lanes);
  rules.add({"com.microsoft.MatMulNBits"}, [](LaneFinder& node) { node.keep_all_but(node.rank() - 1); });
  rules.add({"Gemm"}, gemm_lanes);
  rules.add({"Einsum"}, einsum_lanes);
}

}  // namespace onnx_rewrite
