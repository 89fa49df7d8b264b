// Operators that gained element types, or attributes that go with those.
#include <string>

#include "analysis/constants/constants.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "ops/builders.h"
#include "passes/convert/opset/rules.h"
#include "rewrite/apply/obstacles.h"

namespace onnx_rewrite::opset {
namespace {

ElementType type_attribute(const Conversion& to, std::string_view name) {
  return static_cast<ElementType>(to.attribute<int64_t>(name));
}

/// Before opset 21, only the zero point can give a QuantizeLinear another type than uint8.
void add_zero_point(Conversion& to, ElementType type) {
  const std::optional<Integers> dims = known_numbers(to.facts(1).shape);
  const std::optional<uint64_t> bytes = dims ? raw_size(type, *dims) : std::nullopt;
  if (!bytes) refuse("it needs a zero point, and the shape of its scale is not known");
  to.set_input(2, to.builder.constant(make_tensor(type, *dims, std::string(*bytes, '\0')), "zero_point"));
}

}  // namespace

void plain_constant(Conversion& to) {
  if (to.has("sparse_value") && to.builder.opset() >= 11) return;
  const TensorPtr tensor = constant_of(to.node.output(0));
  if (!tensor) return;
  if (!fits_constant_node(to.node.graph(), tensor->type) && can_have_initializers(to.node.graph())) {
    to.become_initializer(tensor);
  } else if (!to.has("value")) {
    to.become("Constant", {}, {{"value", tensor}});
  }
}

void cast_exponent(Conversion& to) {
  const ElementType base = to.facts(0).type;
  const ElementType exponent = to.facts(1).type;
  if (base == exponent || !float_range(base) || exponent == ElementType::kUndefined) return;
  const auto numbers = to.try_numbers(1);
  const TensorPtr cast = numbers && to.facts(1).constant
                             ? make_floating_tensor(base, to.facts(1).constant->dims, *numbers)
                             : nullptr;
  if (cast && read_numbers(*cast) == numbers) {
    to.set_input(1, to.builder.constant(cast, "exponent"));
  } else if (is_floating(exponent) && bit_width(exponent) < bit_width(base)) {
    to.set_input(1, to.builder.call(cast_node(to.builder, &to.input(1), base)));
  }
}

void per_tensor_quantization(Conversion& to) {
  if (small_count(to.facts(1).shape) != 1)
    refuse("it may have a scale for each channel, which came with opset 13");
  to.drop("axis");
}

// From opset 23 on, it divides in the type of its scale by default. Before, ONNX Runtime divides in float.
void state_quantization_precision(Conversion& to) {
  if (to.node.is("QuantizeLinear") && is_floating(to.facts(1).type) &&
      to.facts(1).type != ElementType::kFloat)
    to.set("precision", static_cast<int64_t>(ElementType::kFloat));
}

void drop_quantization_types(Conversion& to) {
  const ElementType precision = type_attribute(to, "precision");
  if (precision == to.facts(1).type || precision == ElementType::kFloat) to.drop("precision");
  const ElementType output = type_attribute(to, "output_dtype");
  if (to.node.is("DequantizeLinear")) {
    if (output == to.facts(1).type) to.drop("output_dtype");
  } else if (to.builder.opset() < 21 && output != ElementType::kUndefined) {
    to.drop("output_dtype");
    if (!to.node.input(2) && output != ElementType::kUint8) add_zero_point(to, output);
  }
}

// Each matters only for the types that came with it, and those are refused.
void drop_float8_attributes(Conversion& to) { to.drop(to.builder.opset() < 19 ? "saturate" : "round_mode"); }

void check_float8_infinity(Conversion& to) {
  const Value* output = to.node.output(0);
  const ElementType type = output ? to.knowledge.shapes.element_type(*output) : ElementType::kUndefined;
  const bool has_no_infinity = type == ElementType::kFloat8E4M3Fnuz || type == ElementType::kFloat8E5M2Fnuz;
  if (has_no_infinity && to.attribute<int64_t>("saturate", 1) != 0)
    refuse("in {} an infinity saturates from opset 24 on, and becomes NaN before", type_name(type));
  if (to.builder.opset() < 24) drop_float8_attributes(to);
}

void check_integer_mod(Conversion& to) {
  if (to.attribute<int64_t>("fmod") == 0 && !is_integer(to.type(0)))
    refuse("before opset 28, a Mod of floats needs fmod = 1, which gives other signs");
}

}  // namespace onnx_rewrite::opset
