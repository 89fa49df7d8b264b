#include "passes/convert/float16/operators.h"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "ir/elements.h"

namespace onnx_rewrite::float16 {
namespace {

constexpr double kUnknownCount = std::numeric_limits<double>::infinity();

/// tests/float16/test_operators.py holds these against the schemas and the runtime.
std::map<std::string_view, Family> operator_families() {
  std::map<std::string_view, Family> table;
  const auto add = [&](Family family, std::initializer_list<std::string_view> ops) {
    for (const std::string_view op : ops) table[op] = family;
  };
  using enum Family;
  add(kMoves,
      {"Cast",         "CastLike",  "CenterCropPad", "Compress",        "Concat",         "ConstantOfShape",
       "DepthToSpace", "Expand",    "Flatten",       "Gather",          "GatherElements", "GatherND",
       "Identity",     "Pad",       "Reshape",       "ReverseSequence", "Scatter",        "ScatterElements",
       "ScatterND",    "Slice",     "SpaceToDepth",  "Split",           "Squeeze",        "TensorScatter",
       "Tile",         "Transpose", "Trilu",         "Unsqueeze",       "Where"});
  add(kKeepsSize, {"Abs",
                   "ArgMax",
                   "ArgMin",
                   "Clip",
                   "Col2Im",
                   "Dropout",
                   "Elu",
                   "Equal",
                   "Gelu",
                   "GlobalMaxPool",
                   "Greater",
                   "GreaterOrEqual",
                   "HardSwish",
                   "IsNaN",
                   "LeakyRelu",
                   "Less",
                   "LessOrEqual",
                   "Max",
                   "MaxPool",
                   "MaxUnpool",
                   "Mean",
                   "Min",
                   "Mish",
                   "Neg",
                   "NonZero",
                   "PRelu",
                   "ReduceMax",
                   "ReduceMin",
                   "Relu",
                   "Resize",
                   "RotaryEmbedding",
                   "Selu",
                   "Shrink",
                   "Swish",
                   "ThresholdedRelu",
                   "TopK",
                   "Upsample"});
  add(kSaturates, {"Acos", "Asin", "Atan", "Cos", "Erf", "HardSigmoid", "Hardmax", "Sigmoid", "Sign", "Sin",
                   "Softmax", "Softsign", "Tanh"});
  add(kArithmetic, {"Add", "Cosh", "DequantizeLinear", "Div", "Exp", "Log", "Mul", "Pow", "Reciprocal",
                    "Sinh", "Sqrt", "Sub", "Sum"});
  add(kSums, {"CumSum", "ReduceL1", "ReduceSum"});
  add(kAverages, {"AveragePool", "GlobalAveragePool", "ReduceMean"});
  add(kLayer, {"Attention", "BatchNormalization", "Conv", "ConvTranspose", "DeformConv", "Einsum", "GRU",
               "Gemm", "LSTM", "LayerNormalization", "MatMul", "RMSNormalization", "RNN"});
  add(kNorm,
      {"GlobalLpPool", "GroupNormalization", "InstanceNormalization", "LRN", "LogSoftmax", "LpNormalization",
       "LpPool", "MeanVarianceNormalization", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "Softplus"});
  add(kRounds, {"Ceil", "Floor", "Mod", "Range", "Round"});
  add(kReadsShape, {"Shape", "Size"});
  return table;
}

double product_of(const std::vector<int64_t>& sizes) {
  double product = 1;
  for (const int64_t size : sizes) product *= static_cast<double>(size);
  return product;
}

/// An empty list stands for all of them.
std::optional<std::vector<int64_t>> summed_axes(const Node& node, int64_t rank) {
  if (node.input(1)) return constant_integers(origin_of(node.input(1)));
  if (!node.is("GlobalAveragePool")) return node.attribute_or<std::vector<int64_t>>("axes", {});
  std::vector<int64_t> spatial;
  for (int64_t axis = 2; axis < rank; ++axis) spatial.push_back(axis);
  return spatial;
}

const Value* before_rearranging(const Value* value) {
  const auto rearranges = [](const Node* node) {
    return node && node->input(0) && (only_reshapes(*node) || node->is_one_of({"Cast", "Transpose"}));
  };
  while (value && rearranges(value->producer())) value = value->producer()->input(0);
  return value;
}

}  // namespace

Family family_of(const Node& node) {
  static const std::map<std::string_view, Family> table = operator_families();
  const auto found = node.is_standard() ? table.find(node.op().name) : table.end();
  if (found == table.end()) return Family::kUnknown;
  // These compute their statistics in float, unless told otherwise, and give them out in that type.
  const bool shows_statistics =
      node.is_one_of({"BatchNormalization", "LayerNormalization"}) && node.outputs().size() > 1;
  if (shows_statistics || node.attribute_or<int64_t>("stash_type", 1) != 1) return Family::kNorm;
  const bool is_reducing_scatter = node.attribute_or<std::string>("reduction", "none") != "none";
  return is_reducing_scatter ? Family::kSums : found->second;
}

bool is_bias(const Node& node, size_t input) {
  if (node.is("BatchNormalization")) return input == 2 || input == 3;
  if (node.is_one_of({"DeformConv", "GRU", "LSTM", "RNN"})) return input == 3;
  return input == 2 && node.is_one_of({"Conv", "ConvTranspose", "Gemm", "LayerNormalization"});
}

bool is_setting(const Node& node, size_t input) {
  return input > 0 && node.is_one_of({"CastLike", "Dropout", "Resize", "Upsample"});
}

double term_count(const Node& node, ShapeAnalysis& shapes) {
  if (node.is("AveragePool"))
    return product_of(node.attribute_or<std::vector<int64_t>>("kernel_shape", {}).value_or(Dims()));
  const std::optional<int64_t> rank = node.input(0) ? shapes.rank(*node.input(0)) : std::nullopt;
  if (!rank || node.attribute("reduction")) return kUnknownCount;
  std::optional<std::vector<int64_t>> axes = summed_axes(node, *rank);
  if (!axes) return kUnknownCount;
  double count = 1;
  for (int64_t axis = 0; axis < *rank; ++axis) {
    const auto is_it = [&](int64_t listed) { return listed == axis || listed == axis - *rank; };
    if (!axes->empty() && std::ranges::none_of(*axes, is_it)) continue;
    const std::optional<int64_t> size = shapes.static_dim(*node.input(0), axis);
    if (!size) return kUnknownCount;
    count *= static_cast<double>(*size);
  }
  return count;
}

bool is_square(const Node& node) {
  if (node.is("Pow")) return stored_number(node.input(1)).value_or(0) > 1;
  return node.is_one_of({"Einsum", "Gemm", "MatMul", "Mul"}) &&
         before_rearranging(node.input(0)) == before_rearranging(node.input(1));
}

bool is_outer_product(const Node& node, ShapeAnalysis& shapes) {
  if (!node.input(0) || !node.input(1)) return false;
  if (node.is("Einsum")) return shapes.rank(*node.input(0)) == 1 || shapes.rank(*node.input(1)) == 1;
  return node.is_one_of({"Gemm", "MatMul"}) &&
         (shapes.static_dim(*node.input(0), -1) == 1 || shapes.static_dim(*node.input(1), -2) == 1);
}

std::optional<double> stored_number(const Value* value) {
  const Value* source = before_rearranging(value);
  if (!source || !source->initializer()) return constant_number(source);
  const Tensor& tensor = *source->initializer();  // It may be a default.
  const auto numbers = tensor.element_count() == 1 ? read_numbers(tensor) : std::nullopt;
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

}  // namespace onnx_rewrite::float16
