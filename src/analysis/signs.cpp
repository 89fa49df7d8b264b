#include "analysis/signs.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "analysis/constants.h"
#include "analysis/quantization.h"
#include "analysis/stored_numbers.h"
#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

bool is_on_side(double number, Sign sign) { return sign == Sign::kNonNegative ? number >= 0 : number <= 0; }

bool constant_has_sign(const Tensor& tensor, Sign sign) {
  constexpr int64_t kMostElements = int64_t{1} << 22;
  return has_stored_numbers(tensor) && tensor.element_count() <= kMostElements &&
         std::ranges::all_of(unpack_numbers(tensor), [&](double number) { return is_on_side(number, sign); });
}

/// Whether each output element is one of the first input's, or a sum or an average of some.
bool keeps_sign_of_data(const Node& node) {
  if (node.is("Resize")) {
    return node.attribute_or<std::string>("mode", "").value_or("cubic") != "cubic" &&
           node.attribute_or<float>("extrapolation_value", 0) == 0;
  }
  return node.is_one_of({"AveragePool", "DepthToSpace", "Expand", "Flatten", "Gather", "GlobalAveragePool",
                         "GlobalMaxPool", "Identity", "MaxPool", "ReduceMean", "ReduceSum", "Reshape",
                         "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
}

class SignSearch {
 public:
  bool holds(const Value* value, Sign sign) {
    if (!value || --budget_ < 0) return false;
    if (const TensorPtr tensor = constant_of(value)) return constant_has_sign(*tensor, sign);
    return value->producer() && holds_for_result(*value->producer(), sign);
  }

 private:
  bool holds_for_result(const Node& node, Sign sign) {
    const bool upward = sign == Sign::kNonNegative;
    const auto input_holds = [&](const Value* input) { return holds(input, sign); };
    if (node.is_one_of({"Abs", "Exp", "HardSigmoid", "Relu", "Sigmoid", "Softmax", "Softplus", "Sqrt"}))
      return upward;
    if (node.is("LogSoftmax")) return !upward;
    if (node.is("Neg")) return holds(node.input(0), upward ? Sign::kNonPositive : Sign::kNonNegative);
    if (node.is("Clip")) return holds_for_clip(node, sign);
    if (is_dequantize(&node)) return holds_for_dequantized(node, sign);
    if (keeps_sign_of_data(node)) return input_holds(node.input(0));
    if (node.is(upward ? "Max" : "Min")) return std::ranges::any_of(node.inputs(), input_holds);
    if (upward && node.is("Mul") && node.input(0) == node.input(1)) return true;
    const bool follows_inputs = node.is_one_of({"Add", "Concat", "Max", "Mean", "Min", "Sum"}) ||
                                (upward && node.is_one_of({"MatMul", "Mul"}));
    return follows_inputs && std::ranges::all_of(node.inputs(), input_holds);
  }

  /// Clip is Min(Max(x, min), max). Before opset 11 the bounds are attributes.
  bool holds_for_clip(const Node& clip, Sign sign) {
    const auto bound_holds = [&](size_t index, std::string_view name, Sign side_if_absent) {
      if (clip.input(index)) return holds(clip.input(index), sign);
      if (!clip.attribute(name)) return sign == side_if_absent;
      const std::optional<float> bound = clip.attribute_or<float>(name, 0);
      return bound && is_on_side(*bound, sign);
    };
    const bool low = bound_holds(1, "min", Sign::kNonPositive);
    const bool high = bound_holds(2, "max", Sign::kNonNegative);
    if (sign == Sign::kNonNegative) return high && (low || holds(clip.input(0), sign));
    return high || (low && holds(clip.input(0), sign));
  }

  bool holds_for_dequantized(const Node& node, Sign sign) {
    const TensorPtr zero_point = constant_of(node.input(2));
    const std::optional<NumberRange> range = zero_point ? storage_range(zero_point->type) : std::nullopt;
    if (!range || !has_stored_numbers(*zero_point) || !holds(node.input(1), Sign::kNonNegative)) return false;
    const double end = sign == Sign::kNonNegative ? range->low : range->high;
    return std::ranges::all_of(unpack_numbers(*zero_point), [&](double point) { return point == end; });
  }

  int budget_ = 64;
};

}  // namespace

bool has_sign(const Value& value, Sign sign) { return SignSearch().holds(&value, sign); }

}  // namespace onnx_rewrite
