#include "analysis/quantization.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analysis/constants/constants.h"
#include "ir/floats.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

bool is_operator(const Node* node, std::string_view name) {
  if (!node || node->op().name != name || !node->input(0) || !node->input(1) || !node->output(0))
    return false;
  return !node->is_too_new() && (node->op().is_standard() || node->op().is_built_in(kMicrosoftDomain));
}

/// `fallback` if the attribute is absent or zero.
ElementType type_attribute(const Node& node, std::string_view name, ElementType fallback) {
  const std::optional<int64_t> type = node.attribute_or<int64_t>(name, 0);
  return type == 0 ? fallback : static_cast<ElementType>(type.value_or(0));
}

bool is_single_constant(const Value* value) {
  const TensorPtr tensor = constant_of(value);
  return tensor && tensor->dims.size() <= 1 && tensor->element_count() == 1;
}

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5;
}

/// The product and the quotient each round once. That stays under half a step as long as the real type
/// has a few more bits than the stored one, and the product neither overflows nor is flushed to zero.
bool survives_scaling(ElementType storage, ElementType real, double scale) {
  const bool is_float8 = storage == ElementType::kFloat8E4M3Fn;
  if (!is_float8 && (!is_integer(storage) || bit_width(storage) > 16)) return false;
  const double largest =
      scale * (is_float8 ? storage_range(storage)->high : std::ldexp(1, bit_width(storage)) - 1);
  if (real == ElementType::kFloat16) {
    // ONNX Runtime truncates a float16 quotient where it should round it, so nothing may round at all.
    return !is_float8 && bit_width(storage) <= 8 && is_power_of_two(scale) &&
           largest <= float_range(real)->largest;
  }
  const double smallest = is_float8 ? std::ldexp(scale, -9) : scale;
  return real == ElementType::kFloat && smallest >= std::numeric_limits<float>::min() &&
         largest <= std::numeric_limits<float>::max();
}

}  // namespace

bool is_quantize(const Node* node) { return is_operator(node, "QuantizeLinear"); }

bool is_dequantize(const Node* node) { return is_operator(node, "DequantizeLinear"); }

ElementType storage_type(const Node& node, ShapeAnalysis& shapes) {
  const ElementType stated = type_attribute(node, "output_dtype", ElementType::kUndefined);
  if (is_quantize(&node) && stated != ElementType::kUndefined) return stated;
  if (const Value* zero_point = node.input(2)) return shapes.element_type(*zero_point);
  if (is_quantize(&node)) return type_attribute(node, "output_dtype", ElementType::kUint8);
  const Node* producer = node.input(0)->producer();
  return is_quantize(producer) ? storage_type(*producer, shapes) : shapes.element_type(*node.input(0));
}

ElementType real_type(const Node& node, ShapeAnalysis& shapes) {
  return type_attribute(node, is_quantize(&node) ? "precision" : "output_dtype",
                        shapes.element_type(*node.input(1)));
}

ElementType quantizer_input_type(const Node& node, ShapeAnalysis& shapes) {
  const ElementType type = shapes.element_type(*node.input(0));
  const int64_t opset = node.graph().opset();
  const bool has_type_of_scale = !node.op().is_standard() || (opset >= 19 && opset < 23);
  return type == ElementType::kUndefined && has_type_of_scale ? shapes.element_type(*node.input(1)) : type;
}

TensorPtr implied_zero_point(const Node& node, ElementType storage) {
  const Dims dims = constant_of(node.input(1))->dims;
  return make_tensor(storage, dims, std::string(*raw_size(storage, dims), '\0'));
}

std::optional<ScaleLayout> scale_layout(const Node& node) {
  const std::optional<int64_t> axis = node.attribute_or("axis", ScaleLayout().axis);
  const std::optional<int64_t> block_size = node.attribute_or("block_size", ScaleLayout().block_size);
  if (!axis || !block_size) return std::nullopt;
  return ScaleLayout{*axis, *block_size};
}

std::optional<bool> is_per_tensor(const Node& node, ShapeAnalysis& shapes) {
  const auto dims = known_numbers(shapes.of(*node.input(1)).shape);
  if (!dims) return std::nullopt;
  return element_count(*dims) == 1;
}

bool are_dequantized_apart(const Value& a, const Value& b) {
  const auto reads_data = [](const Use& use) { return is_dequantize(use.node) && use.index == 0; };
  const auto first = std::ranges::find_if(a.uses(), reads_data);
  return first != a.uses().end() && std::ranges::any_of(b.uses(), [&](const Use& use) {
           return reads_data(use) && !(is_same_value(use.node->input(1), first->node->input(1)) &&
                                       is_same_value(use.node->input(2), first->node->input(2)));
         });
}

bool quantize_alike(const Node& a, const Node& b) {
  const auto same_attribute = [](const Attribute& first, const Attribute& second) {
    const auto* number = first.as<int64_t>();
    return first.name == second.name && number && second.as<int64_t>() && *number == *second.as<int64_t>();
  };
  return &a == &b || (is_same_value(a.input(1), b.input(1)) && is_same_value(a.input(2), b.input(2)) &&
                      std::ranges::equal(a.attributes(), b.attributes(), same_attribute));
}

bool round_trips_exactly(const Node& node, ShapeAnalysis& shapes) {
  if (!is_single_constant(node.input(1)) || (node.input(2) && !is_single_constant(node.input(2))))
    return false;
  if (node.attribute_or<int64_t>("block_size", 0) != 0) return false;
  const ElementType real = real_type(node, shapes);
  return real == shapes.element_type(*node.input(1)) &&
         survives_scaling(storage_type(node, shapes), real, constant_number(node.input(1)).value_or(0));
}

bool is_quantized_unit(const Node& node) {
  const auto is_dequantized = [](const Value* input) { return input && is_dequantize(input->producer()); };
  const auto is_quantized = [](const Value* output) {
    return output && std::ranges::any_of(output->uses(), is_quantize, &Use::node);
  };
  return std::ranges::any_of(node.inputs(), is_dequantized) &&
         std::ranges::any_of(node.outputs(), is_quantized);
}

std::span<const ElementType> storage_types() {
  using enum ElementType;
  static constexpr std::array kTypes{kInt2,         kUint2,          kInt4,       kUint4,         kInt8,
                                     kUint8,        kInt16,          kUint16,     kInt32,         kFloat4E2M1,
                                     kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2, kFloat8E5M2Fnuz};
  return kTypes;
}

std::optional<Interval> storage_range(ElementType type) {
  using enum ElementType;
  if (std::ranges::count(storage_types(), type) == 0) return std::nullopt;
  switch (type) {
    case kFloat4E2M1: return Interval{-6, 6};
    case kFloat8E4M3Fn: return Interval{-448, 448};
    case kFloat8E4M3Fnuz: return Interval{-240, 240};
    case kFloat8E5M2:
    case kFloat8E5M2Fnuz: return Interval{-57344, 57344};
    default: break;
  }
  const double count = std::ldexp(1, bit_width(type));
  return is_signed_integer(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

bool has_stored_numbers(const Tensor& tensor) {
  return tensor.bytes && (is_floating(tensor.type) || storage_range(tensor.type));
}

}  // namespace onnx_rewrite
