#include "analysis/ranges/float_ranges.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "ir/float16.h"

namespace onnx_rewrite {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr Interval kAnyNumber;

/// Of a sum of any number of such terms.
Interval summed(Interval term) { return product(term, {0, kInfinite}); }

Interval range_of_constant(const Tensor& tensor) {
  constexpr int64_t kMostElements = int64_t{1} << 22;
  if (!has_stored_numbers(tensor) || tensor.element_count() > kMostElements) return kAnyNumber;
  Interval range{kInfinite, -kInfinite};
  for (const double number : unpack_numbers(tensor)) range = either(range, {number, number});
  return range.low <= range.high ? range : kAnyNumber;
}

/// Whether each output element is one of the first input's, or an average of some.
bool keeps_range_of_data(const Node& node) {
  if (node.is("Resize")) {
    return node.attribute_or<std::string>("mode", "").value_or("cubic") != "cubic" &&
           node.attribute_or<std::string>("coordinate_transformation_mode", "") != "tf_crop_and_resize";
  }
  return node.is_one_of({"DepthToSpace", "Expand", "Flatten", "Gather", "GlobalAveragePool", "GlobalMaxPool",
                         "Identity", "MaxPool", "ReduceMean", "Reshape", "Slice", "SpaceToDepth", "Split",
                         "Squeeze", "Tile", "Transpose", "Unsqueeze"});
}

class RangeSearch {
 public:
  Interval of(const Value* value) {
    if (!value || --budget_ < 0) return kAnyNumber;
    if (const TensorPtr tensor = constant_of(value)) return range_of_constant(*tensor);
    const Interval range = value->producer() ? of_result(*value->producer()) : kAnyNumber;
    return range.low <= range.high ? range : kAnyNumber;  // Infinities of both signs add up to NaN.
  }

 private:
  Interval of_result(const Node& node) {
    if (node.is_one_of({"HardSigmoid", "Sigmoid", "Softmax"})) return {0, 1};
    if (node.is_one_of({"Cos", "Erf", "Sin", "Softsign", "Tanh"})) return {-1, 1};
    if (node.is_one_of({"Exp", "Softplus", "Sqrt"})) return {0, kInfinite};
    if (node.is("LogSoftmax")) return {-kInfinite, 0};
    if (node.is("Clip")) return of_clip(node);
    if (is_dequantize(&node)) return of_dequantized(node);
    if (node.is_one_of({"Add", "Sum"})) return combined(node, sum);
    if (node.is_one_of({"Concat", "Mean"})) return combined(node, either);
    if (node.is("Max")) return combined(node, maximum);
    if (node.is("Min")) return combined(node, minimum);
    if (node.is("MatMul")) return summed(combined(node, product));
    if (node.is("Mul")) {
      const Interval range = combined(node, product);
      return node.input(0) == node.input(1) ? maximum(range, {0, 0}) : range;
    }
    return of_unary(node);
  }

  Interval of_unary(const Node& node) {
    if (keeps_range_of_data(node)) return of(node.input(0));
    if (!node.is_one_of({"Abs", "AveragePool", "Neg", "ReduceSum", "Relu"})) return kAnyNumber;
    const Interval data = of(node.input(0));
    if (node.is("Abs")) return {0, std::max(-data.low, data.high)};
    if (node.is("AveragePool")) return either(data, {0, 0});  // It may count its padding.
    if (node.is("Neg")) return negated(data);
    return node.is("Relu") ? maximum(data, {0, 0}) : summed(data);
  }

  Interval combined(const Node& node, Interval (*combine)(Interval, Interval)) {
    Interval range = of(node.input(0));
    for (size_t i = 1; i < node.inputs().size(); ++i) range = combine(range, of(node.input(i)));
    return range;
  }

  /// Clip is Min(Max(x, min), max). Before opset 11 the bounds are attributes.
  Interval of_clip(const Node& clip) {
    const auto bound = [&](size_t index, std::string_view name, float if_absent) {
      if (clip.input(index)) return of(clip.input(index));
      const std::optional<float> number = clip.attribute_or<float>(name, if_absent);
      return number ? Interval{*number, *number} : kAnyNumber;
    };
    const Interval low = bound(1, "min", -std::numeric_limits<float>::infinity());
    const Interval high = bound(2, "max", std::numeric_limits<float>::infinity());
    return minimum(maximum(of(clip.input(0)), low), high);
  }

  Interval of_dequantized(const Node& node) {
    const TensorPtr zero_point = constant_of(node.input(2));
    const std::optional<Interval> stored = zero_point ? storage_range(zero_point->type) : std::nullopt;
    if (!stored) return kAnyNumber;
    return product(sum(*stored, negated(range_of_constant(*zero_point))), of(node.input(1)));
  }

  int budget_ = 64;
};

bool is_finite(const Value* value, ShapeAnalysis& shapes, int budget) {
  if (!value || budget == 0) return false;
  if (const TensorPtr tensor = constant_of(value)) {
    return has_stored_numbers(*tensor) &&
           std::ranges::all_of(unpack_numbers(*tensor), [](double number) { return std::isfinite(number); });
  }
  const Node* node = value->producer();
  if (!node || !node->input(0)) return false;
  const ElementType source = shapes.element_type(*node->input(0));
  if (node->is("Cast"))
    return source == ElementType::kBool ||
           (is_integer(source) && shapes.element_type(*value) == ElementType::kFloat);
  if (is_dequantize(node)) {
    const std::optional<Interval> stored = is_integer(source) ? storage_range(source) : std::nullopt;
    const std::optional<double> scale = constant_number(node->input(1));
    return stored && scale && std::abs(*scale) * (stored->high - stored->low) <= kLargestFloat16;
  }
  const bool only_moves_or_bounds =
      node->is_one_of({"Abs", "Expand", "Flatten", "Gather", "MaxPool", "Neg", "Relu", "Reshape", "Sigmoid",
                       "Slice", "Split", "Squeeze", "Tanh", "Tile", "Transpose", "Unsqueeze"});
  return only_moves_or_bounds && is_finite(node->input(0), shapes, budget - 1);
}

}  // namespace

Interval float_range_of(const Value& value) { return RangeSearch().of(&value); }

bool is_always_finite(const Value& value, ShapeAnalysis& shapes) { return is_finite(&value, shapes, 64); }

bool may_hold_negative_zero(const Value& value, ShapeAnalysis& shapes) {
  const ElementType type = shapes.element_type(value);
  if (type != ElementType::kUndefined && !is_floating(type)) return false;
  const std::optional<double> number = constant_number(&value);
  return !number || (*number == 0 && std::signbit(*number));
}

}  // namespace onnx_rewrite
