#include "passes/convert/float16/hazards.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "analysis/constants/parameters.h"
#include "analysis/quantization.h"
#include "passes/convert/float16/operators.h"

namespace onnx_rewrite::float16 {
namespace {

std::string_view contents_of(Magnitude::Kind kind) {
  using enum Magnitude::Kind;
  switch (kind) {
    case kSquare: return "squares";
    case kExponential: return "exponentials or long products";
    case kInverse:
    case kUncentered: return "quotients of a small number";
    default: return "long sums, positions or markers";
  }
}

Refusal refusal_for_count(const Value& value) {
  return decline("whole-numbers",
                 "'{}' holds sizes, positions or other integers, and float16 is exact only up to 2048",
                 value.name());
}

std::optional<Refusal> check_operands(const Node& node, const Magnitudes& magnitudes) {
  // What a mask is multiplied by holds flags, whatever its type would allow.
  const bool reads_flags = node.is("Mul") && magnitudes.masks().carries(node);
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!node.input(i) || is_setting(node, i)) continue;
    const Magnitude magnitude = magnitudes.of_operand(node, *node.input(i));
    if (magnitude.is_long_count() && !reads_flags) return refusal_for_count(*node.input(i));
    if (magnitude.vanishes() && is_bias(node, i)) continue;
    if (auto fault = find_range_fault(*node.input(i), magnitude)) return fault;
  }
  return std::nullopt;
}

std::optional<Refusal> check_results(const Node& node, const Magnitudes& magnitudes) {
  for (const Value* output : node.outputs()) {
    if (!output) continue;
    const Magnitude magnitude = magnitudes.of_operand(node, *output);
    if (magnitude.kind == Magnitude::Kind::kCount) return refusal_for_count(*output);
    if (auto fault = find_range_fault(*output, magnitude)) return fault;
  }
  return std::nullopt;
}

/// A kernel may round them to the type of its data.
std::optional<Refusal> check_attributes(const Node& node) {
  for (const Attribute& attribute : node.attributes()) {
    const double size = attribute.as<float>() ? std::abs(*attribute.as<float>()) : 0;
    const bool is_no_limit = node.is("Clip") && size == std::numeric_limits<float>::max();
    if (size == 0 || !std::isfinite(size) || is_no_limit || attribute.name == "epsilon") continue;
    if (size > kLargestFloat16 || size < kSmallestNormalFloat16)
      return decline(size > 1 ? "overflow" : "underflow", "its '{}' of {:.3g} is outside float16's range",
                     attribute.name, size);
  }
  return std::nullopt;
}

/// Of operands whose every element counts, however small.
std::optional<Refusal> check_smallest(const Node& node) {
  const bool is_batch_norm = node.is("BatchNormalization");
  if (!is_batch_norm && !node.is_one_of({"DequantizeLinear", "Div"})) return std::nullopt;
  const Value* source = stored_source(node.input(is_batch_norm ? 4 : 1));
  const TensorPtr divisors = source ? stored_floats(*source) : nullptr;
  if (!divisors) return std::nullopt;
  const double epsilon = is_batch_norm ? node.attribute_or<float>("epsilon", 1e-5F).value_or(0) : 0;
  const double smallest = smallest_from(*divisors, is_batch_norm ? 0 : std::numeric_limits<double>::min());
  if (smallest + epsilon >= kSmallestNormalFloat16) return std::nullopt;
  return decline("underflow", "'{}' holds {:.3g}, which float16 would blur or lose", source->name(),
                 smallest);
}

bool reads_quantized_activation(const Node* node) {
  return node && std::ranges::any_of(node->inputs(), [](const Value* input) {
           return input && is_dequantize(input->producer()) && !is_parameter(input);
         });
}

/// Runtimes turn DequantizeLinear, operator, activation and QuantizeLinear into one integer kernel.
bool is_quantized(const Node& node) {
  if (is_dequantize(&node)) return !is_parameter(node.input(0));
  if (is_quantize(&node) || reads_quantized_activation(&node)) return true;
  return node.is_one_of({"Add", "Clip", "Relu"}) && node.output(0) &&
         std::ranges::any_of(node.output(0)->uses(), is_quantize, &Use::node) &&
         std::ranges::any_of(node.inputs(), [](const Value* input) {
           return input && reads_quantized_activation(input->producer());
         });
}

std::optional<Refusal> check_operator(const Node& node, ShapeAnalysis& shapes, Idioms& idioms) {
  if (is_quantized(node))
    return decline("quantized", "it belongs to a quantized operation, which Casts would break up");
  const Family family = family_of(node);
  if (family == Family::kNorm)
    return decline("norm", "it sums squares or exponentials, which may overflow float16");
  if (const std::string_view idiom = idioms.containing(node); idiom == "LayerNorm" || idiom == "RMSNorm")
    return decline("norm", "it is a step of a {}, whose squares may overflow float16", idiom);
  if (family != Family::kSums && family != Family::kAverages) return std::nullopt;
  const double terms = term_count(node, shapes);
  if (terms < kOrdinaryPeak) return std::nullopt;
  return decline("long-sum", "it adds up {} numbers, which may overflow float16",
                 std::isfinite(terms) ? fmt::to_string(terms) : "any count of");
}

}  // namespace

std::optional<Refusal> find_range_fault(const Value& value, const Magnitude& magnitude) {
  if (magnitude.is_open_ended())
    return decline("overflow", "'{}' holds {}, which may overflow float16", value.name(),
                   contents_of(magnitude.kind));
  const std::string_view verb = magnitude.is_fixed ? "reaches" : "may reach";
  if (magnitude.overflows())
    return decline("overflow", "'{}' {} {:.3g}, and float16 ends at 65504", value.name(), verb,
                   magnitude.peak);
  if (!magnitude.vanishes()) return std::nullopt;
  return decline("underflow", "'{}' {} only {:.3g}, which float16 would blur or lose", value.name(), verb,
                 magnitude.typical());
}

std::optional<Refusal> find_hazard(const Node& node, const Magnitudes& magnitudes, ShapeAnalysis& shapes,
                                   Idioms& idioms) {
  std::optional<Refusal> hazard = check_operator(node, shapes, idioms);
  if (!hazard) hazard = check_operands(node, magnitudes);
  if (!hazard) hazard = check_results(node, magnitudes);
  if (!hazard) hazard = check_attributes(node);
  return hazard ? hazard : check_smallest(node);
}

}  // namespace onnx_rewrite::float16
