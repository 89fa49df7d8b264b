// Attributes that a later opset takes as inputs.
//
//   y = Squeeze<axes = [0]>(x)   <=>   y = Squeeze(x, [0])
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "analysis/functions.h"
#include "analysis/operators/effects.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

/// An empty list means what no list does.
void list_to_input(Conversion& to, const std::string& name, size_t index) {
  const Attribute* given = to.node.attribute(name);
  const auto* reference = given ? given->as<AttributeReference>() : nullptr;
  constexpr int64_t kFirstWithValueInts = 12;
  if (reference && to.builder.opset() >= kFirstWithValueInts &&
      is_attribute_always_given(to.node.graph(), reference->name)) {
    to.drop(name);
    to.set_input(index, to.builder.call("Constant", {}, {{"value_ints", *reference}}));
  } else if (const auto list = to.take<Integers>(name); !list.empty()) {
    to.set_input(index, to.builder.integers(list, name));
  }
}

int64_t single_integer(const Conversion& to, size_t index, std::string_view role) {
  const Integers list = to.integers(index, role);
  if (list.size() != 1) refuse("its {} is not one number", role);
  return list.front();
}

/// Nothing unless the input is one constant that a float attribute can hold.
std::optional<float> float_attribute_of(const Conversion& to, size_t index) {
  const auto numbers = to.try_numbers(index);
  if (!numbers || numbers->size() != 1) return std::nullopt;
  const auto rounded = static_cast<float>(numbers->front());
  return rounded == numbers->front() || std::isnan(rounded) ? std::optional(rounded) : std::nullopt;
}

void clip_to_max_and_min(Conversion& to) {
  const Value* low = to.node.input(1);
  const Value* high = to.node.input(2);
  to.become(low ? "Max" : "Min", {&to.input(0), low ? low : high});
  if (low && high) to.then("Min", {high});
}

}  // namespace

void axes_to_input(Conversion& to) { list_to_input(to, "axes", 1); }

void axes_to_attribute(Conversion& to) {
  const Integers axes = to.integers(1, "axes");
  const bool may_skip = to.take<int64_t>("noop_with_empty_axes") != 0;
  to.keep_inputs(1);
  if (!axes.empty()) {
    to.set("axes", axes);
  } else if (may_skip || to.node.is("Unsqueeze")) {
    if (to.node.is_one_of({"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"}))
      refuse("it reduces over no axis, which opset {} cannot say", to.builder.opset());
    to.become("Identity", {&to.input(0)});
  } else if (to.node.is("Squeeze") && to.node.input(1)) {
    refuse("its list of axes is empty, which runtimes read in different ways");
  }
}

void split_to_input(Conversion& to) { list_to_input(to, "split", 1); }

void split_to_attribute(Conversion& to) {
  if (const Integers sizes = to.integers(1, "sizes"); !sizes.empty()) to.set("split", sizes);
  to.keep_inputs(1);
}

void clip_to_inputs(Conversion& to) {
  if (to.has("min")) to.set_input(1, to.scalar(to.take<float>("min"), to.type(0), "min"));
  if (to.has("max")) to.set_input(2, to.scalar(to.take<float>("max"), to.type(0), "max"));
}

void clip_to_attributes(Conversion& to) {
  const auto is_variable = [&](size_t index) {
    return to.node.input(index) && !float_attribute_of(to, index);
  };
  for (const Value* bound : to.node.inputs()) {
    if (bound && !is_always_given(*bound)) refuse("some calls of its function leave out '{}'", bound->name());
  }
  if (is_variable(1) || is_variable(2)) {
    clip_to_max_and_min(to);
    return;
  }
  // The attributes default to the range of float, and the inputs to that of the data.
  const bool is_wide = to.facts(0).type == ElementType::kDouble;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (to.node.input(1) || is_wide) to.set("min", float_attribute_of(to, 1).value_or(-kInfinity));
  if (to.node.input(2) || is_wide) to.set("max", float_attribute_of(to, 2).value_or(kInfinity));
  to.keep_inputs(1);
}

void pad_to_inputs(Conversion& to) {
  to.set_input(1, to.builder.integers(to.take<Integers>("pads"), "pads"));
  const auto value = to.take<float>("value");
  if (value != 0 || std::signbit(value)) to.set_input(2, to.scalar(value, to.type(0), "value"));
}

void pad_to_attributes(Conversion& to) {
  to.set("pads", to.integers(1, "pads"));
  if (!to.numbers(2, "value").empty()) {
    const std::optional<float> value = float_attribute_of(to, 2);
    if (!value) refuse("its value does not fit a float attribute");
    to.set("value", *value);
  }
  to.keep_inputs(1);
}

void slice_to_inputs(Conversion& to) {
  list_to_input(to, "starts", 1);
  list_to_input(to, "ends", 2);
  list_to_input(to, "axes", 3);
}

void slice_to_attributes(Conversion& to) {
  const Integers steps = to.integers(4, "steps");
  if (std::ranges::count(steps, 1) != std::ssize(steps)) refuse("before opset 10, a Slice has no steps");
  to.set("starts", to.integers(1, "starts"));
  to.set("ends", to.integers(2, "ends"));
  if (to.node.input(3)) to.set("axes", to.integers(3, "axes"));
  to.keep_inputs(1);
}

void top_k_to_input(Conversion& to) {
  to.set_input(1, to.builder.integers(Integers{to.take<int64_t>("k")}, "k"));
}

void top_k_to_attribute(Conversion& to) {
  to.set("k", single_integer(to, 1, "k"));
  to.keep_inputs(1);
}

// The default was axis 1, and is now the last before the complex parts.
void dft_to_input(Conversion& to) {
  to.set_input(2, to.builder.integer(to.take<int64_t>("axis", 1), "axis"));
}

void dft_to_attribute(Conversion& to) {
  to.set("axis", to.node.input(2) ? single_integer(to, 2, "axis") : int64_t{-2});
  to.keep_inputs(2);
}

void drop_dropout_mask(Conversion& to) {
  if (is_read(to.node.output(1))) refuse("its mask is read, whose type or content depends on the opset");
  to.keep_outputs(1);
}

void dropout_to_input(Conversion& to) {
  drop_dropout_mask(to);
  if (to.has("ratio")) to.set_input(1, to.scalar(to.take<float>("ratio"), ElementType::kFloat, "ratio"));
}

void dropout_to_attribute(Conversion& to) {
  if (!is_inference_dropout(to.node)) refuse("it may run in training mode, which opset 11 cannot say");
  drop_dropout_mask(to);
  if (const std::optional<float> ratio = float_attribute_of(to, 1)) to.set("ratio", *ratio);
  to.drop("seed");
  to.keep_inputs(1);
}

}  // namespace onnx_rewrite::opset
