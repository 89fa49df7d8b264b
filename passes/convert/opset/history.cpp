#include "passes/convert/opset/history.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string>

#include "passes/convert/opset/additions.h"

namespace onnx_rewrite::opset {
namespace {

constexpr std::string_view kAxes = "opset-axes";
constexpr std::string_view kLegacy = "opset-legacy";
constexpr std::string_view kOperands = "opset-operands";
constexpr std::string_view kOperators = "opset-operators";
constexpr std::string_view kSampling = "opset-sampling";
constexpr std::string_view kSizes = "opset-sizes";
constexpr std::string_view kSoftmax = "opset-softmax";
constexpr std::string_view kTypes = "opset-types";

struct RuleText {
  std::string_view name;
  std::string_view summary;
  Fidelity fidelity = Fidelity::kExact;
};

constexpr auto kRules = std::to_array<RuleText>({
    {kAxes, "Write axes as the other opset names them"},
    {kDropDefaults, "Drop an attribute or an operand that the other opset lacks, and that has no effect"},
    {kLegacy, "Replace the broadcasting and the hints from before opset 7"},
    {kOperands, "Turn attributes into inputs, or constant inputs into attributes"},
    {kOperators, "Write an operator with those that the other opset has", Fidelity::kRounding},
    {kSampling, "Keep the sampling points of a Resize, a RoiAlign or a GridSample", Fidelity::kRounding},
    {kSizes, "Keep the sizes that a Split, a Reshape, a pool or a mask gives"},
    {kSoftmax, "Keep the axes that a Softmax works along", Fidelity::kRounding},
    {kTypes, "Write constants and element types as the older opset takes them", Fidelity::kRounding},
});

// All but ReduceSum, which changed earlier.
constexpr std::string_view kReductions =
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSumSquare";

constexpr auto kChanges = std::to_array<Change>({
    {6,
     "Abs Add BatchNormalization Ceil Clip Div Dropout Elu Exp Floor Gemm HardSigmoid "
     "InstanceNormalization LeakyRelu Log Max Mean Min Mul Neg PRelu Reciprocal Relu Sigmoid Sqrt Sub "
     "Sum Tanh",
     kLegacy, drop_legacy_hints},
    {7, "Add And Div Equal Greater Less Mul Or Pow Sub Xor", kLegacy, align_broadcast},
    {7, "BatchNormalization Dropout", kLegacy, require_test_mode},
    {7, "Gemm GRU LSTM RNN", kLegacy, drop_legacy_hints},
    {7, "PRelu", kLegacy, align_slope},
    {8, "Max Mean Min Sum", kOperators, nullptr, check_equal_shapes},
    {9, "BatchNormalization", kDropDefaults, inference_batch_norm},
    {9, "Constant", kTypes, nullptr, plain_constant},
    {9, "ConstantOfShape", kOperators, nullptr, fill_to_expand},
    {9, "Upsample", kOperands, upsample_to_input, upsample_to_attribute},
    {10, "Dropout", kDropDefaults, drop_dropout_mask, drop_dropout_mask},
    {10, "Resize", kSampling, nullptr, resize_to_upsample},
    {10, "Slice", kOperands, slice_to_inputs, slice_to_attributes},
    {10, "TopK", kOperands, top_k_to_input, top_k_to_attribute},
    {10, "Upsample", kSampling, upsample_to_resize},
    {11,
     "ArgMax ArgMin Compress Concat Flatten Gather Hardmax LogSoftmax OneHot ReduceSum Softmax Split "
     "Squeeze TopK Unsqueeze",
     kAxes, nullptr, count_axes_from_front},
    {11, kReductions, kAxes, nullptr, count_axes_from_front},
    {11, "Clip", kOperands, clip_to_inputs, clip_to_attributes},
    {11, "Constant", kTypes, nullptr, plain_constant},
    {11, "Gemm", kOperands, nullptr, add_gemm_bias},
    {11, "If", kDropDefaults, nullptr, check_branch_shapes},
    {11, "Pad", kOperands, pad_to_inputs, pad_to_attributes},
    {11, "Resize", kSampling, state_resize_coordinates, drop_resize_coordinates},
    {11, "Scan", kAxes, nullptr, check_scan_axes},
    {11, "Scatter", kOperators, scatter_to_elements},
    {11, "ScatterElements", kOperators, nullptr, elements_to_scatter},
    {11, "Slice", kAxes, nullptr, count_slice_axes_from_front},
    {12, "Constant", kTypes, nullptr, plain_constant},
    {12, "Dropout", kOperands, dropout_to_input, dropout_to_attribute},
    {12, "Pow", kTypes, nullptr, cast_exponent},
    {13, "DequantizeLinear QuantizeLinear", kDropDefaults, nullptr, per_tensor_quantization},
    {13, "Hardmax LogSoftmax Softmax", kSoftmax, flatten_softmax, transpose_softmax},
    {13, "MeanVarianceNormalization", kAxes, state_norm_axes},
    {13, "ReduceSum Squeeze Unsqueeze", kOperands, axes_to_input, axes_to_attribute},
    {13, "Resize", kSampling, omit_resize_operands, fill_resize_operands},
    {13, "Split", kOperands, split_to_input, split_to_attribute},
    {14, "BatchNormalization", kDropDefaults, inference_batch_norm, inference_batch_norm},
    {14, "Reshape", kSizes, nullptr, drop_allowzero},
    {14, "Trilu", kOperators, nullptr, trilu_to_where},
    {15, "Shape", kAxes, nullptr, slice_shape},
    {16, "RoiAlign", kSampling, state_roi_coordinates, drop_roi_coordinates},
    {18, kReductions, kOperands, axes_to_input, axes_to_attribute},
    {18, "Pad", kAxes, nullptr, spell_out_pad_axes},
    {18, "Resize", kSampling, nullptr, spell_out_resize_axes},
    {18, "Split", kSizes, count_split_outputs, size_split_outputs},
    {19, "Cast CastLike QuantizeLinear", kTypes, nullptr, drop_float8_attributes},
    {20, "DFT", kOperands, dft_to_input, dft_to_attribute},
    {20, "GridSample", kSampling, shorten_grid_mode, lengthen_grid_mode},
    {21, "GroupNormalization", kOperators, scale_each_channel},
    {21, "QuantizeLinear", kTypes, nullptr, drop_quantization_types},
    {22, "AveragePool MaxPool", kSizes, check_pool_windows, check_pool_windows},
    {23, "DequantizeLinear QuantizeLinear", kTypes, state_quantization_precision, drop_quantization_types},
    {24, "Attention", kSizes, widen_attention_mask},
    {24, "Cast CastLike", kTypes, check_float8_infinity, check_float8_infinity},
    {28, "Mod", kTypes, nullptr, check_integer_mod},
    {29, "Expm1", kOperators, nullptr, expand_expm1},
    {29, "Gemm", kOperators, nullptr, gemm_to_matmul},
    {29, "MeanVarianceNormalization", kAxes, nullptr, state_norm_axes},
    {29, "Log1p", kOperators, nullptr, expand_log1p},
    {29, "HammingWindow", kOperators, state_hamming_weights, drop_hamming_weights},
});

/// The values that an attribute could have before `opset` gave it more.
struct OlderModes {
  int64_t opset;
  std::string_view operators;
  std::string_view attribute;
  std::string_view values;
};

constexpr auto kOlderModes = std::to_array<OlderModes>({
    {18, "ScatterElements ScatterND", "reduction", "none add mul"},
    {19, "Pad", "mode", "constant reflect edge"},
    {19, "Resize", "coordinate_transformation_mode",
     "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"},
    {29, "ScatterElements ScatterND", "reduction", "none add mul max min"},
});

std::vector<std::string_view> words_in(std::string_view list) { return absl::StrSplit(list, ' '); }

bool lists(std::string_view list, std::string_view word) {
  return std::ranges::count(words_in(list), word) > 0;
}

}  // namespace

std::optional<Change> find_change(std::string_view op, int64_t opset) {
  for (const std::span<const Change> table :
       {std::span<const Change>(kChanges), std::span<const Change>(kAdditions)}) {
    for (const Change& change : table) {
      if (change.opset == opset && lists(change.operators, op)) return change;
    }
  }
  return std::nullopt;
}

void require_older_modes(const Conversion& to, int64_t opset) {
  for (const OlderModes& older : kOlderModes) {
    if (older.opset != opset || !lists(older.operators, to.node.op().name) || !to.has(older.attribute))
      continue;
    const auto mode = to.attribute<std::string>(older.attribute);
    if (!lists(older.values, mode)) refuse("its {} '{}' came with opset {}", older.attribute, mode, opset);
  }
}

std::vector<Rule> conversion_rules() {
  std::vector<Rule> rules;
  for (const RuleText& text : kRules) {
    std::set<std::string> operators;
    for (const Change& change : kChanges) {
      if (change.rule != text.name || text.name == kDropDefaults) continue;
      for (const std::string_view op : words_in(change.operators)) operators.emplace(op);
    }
    rules.push_back({.name = std::string(text.name),
                     .summary = std::string(text.summary),
                     .operators = {operators.begin(), operators.end()},
                     .fidelity = text.fidelity});
  }
  return rules;
}

Fidelity fidelity_of(std::string_view rule) {
  return std::ranges::find(kRules, rule, &RuleText::name)->fidelity;
}

}  // namespace onnx_rewrite::opset
