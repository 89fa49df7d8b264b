#include "passes/convert/opset/conversion.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "ir/graph.h"

namespace onnx_rewrite::opset {

Conversion::Conversion(const Node& subject, Knowledge& known)
    : node(subject), knowledge(known), builder(subject), copy_(builder.clone_and_replace(subject)) {
  builder.replace_weights();
}

void Conversion::refuse_attribute(std::string_view name) const {
  if (node.attribute(name)->as<AttributeReference>())
    refuse("its '{}' is set by each call of its function", name);
  refuse("its attribute '{}' is of the wrong kind", name);
}

void Conversion::refuse_variable(size_t index, std::string_view role) const {
  refuse("opset {} needs a constant for its {}, and '{}' is {}", builder.opset(), role, input(index).name(),
         is_overridable(input(index)) ? "a default that a caller may replace" : "known only at run time");
}

const Value& Conversion::input(size_t index) const {
  if (!node.input(index)) refuse("its input number {} is missing", index + 1);
  return *node.input(index);
}

ElementType Conversion::type(size_t index) const {
  if (facts(index).type == ElementType::kUndefined)
    refuse("the type of '{}' is not known", input(index).name());
  return facts(index).type;
}

int64_t Conversion::rank(size_t index) const {
  if (!facts(index).shape) refuse("the rank of '{}' is not known", input(index).name());
  return std::ssize(*facts(index).shape);
}

bool Conversion::is_empty(size_t index) const {
  return !node.input(index) || small_count(facts(index).shape) == 0;
}

std::optional<Integers> Conversion::try_integers(size_t index) const {
  if (is_empty(index)) return Integers();
  if (auto constant = constant_integers(origin_of(&input(index)))) return constant;
  return known_numbers(facts(index).contents);
}

std::optional<std::vector<double>> Conversion::try_numbers(size_t index) const {
  if (is_empty(index)) return std::vector<double>();
  TensorPtr tensor = constant_of(origin_of(&input(index)));
  if (!tensor) tensor = facts(index).constant;
  return tensor && tensor->element_count() <= kMaxContents ? read_numbers(*tensor) : std::nullopt;
}

Integers Conversion::integers(size_t index, std::string_view role) const {
  std::optional<Integers> list = try_integers(index);
  if (!list) refuse_variable(index, role);
  return *std::move(list);
}

std::vector<double> Conversion::numbers(size_t index, std::string_view role) const {
  std::optional<std::vector<double>> list = try_numbers(index);
  if (!list) refuse_variable(index, role);
  return *std::move(list);
}

int64_t Conversion::from_front(int64_t axis) const {
  if (axis >= 0) return axis;
  if (axis < -rank(0)) refuse("its data has no axis {}", axis);
  return axis + rank(0);
}

void Conversion::set(std::string name, AttributeValue value) {
  drop(name);
  copy_.attributes.push_back({std::move(name), std::move(value)});
  is_changed_ = true;
}

void Conversion::drop(std::string_view name) {
  is_changed_ |=
      std::erase_if(copy_.attributes, [&](const Attribute& each) { return each.name == name; }) > 0;
}

void Conversion::set_input(size_t index, Operand operand) {
  copy_.inputs.resize(std::max(copy_.inputs.size(), index + 1));
  copy_.inputs[index] = operand;
  is_changed_ = true;
}

void Conversion::keep_inputs(size_t count) {
  is_changed_ |= count < copy_.inputs.size();
  copy_.inputs.resize(std::min(count, copy_.inputs.size()));
}

void Conversion::keep_outputs(size_t count) {
  is_changed_ |= count < copy_.outputs.size();
  copy_.outputs.resize(std::min(count, copy_.outputs.size()));
}

void Conversion::rename(std::string op) {
  copy_.op = std::move(op);
  is_changed_ = true;
}

void Conversion::become(std::string op, Operands inputs, std::vector<Attribute> attributes) {
  rename(std::move(op));
  copy_.inputs = std::move(inputs);
  copy_.attributes = std::move(attributes);
}

void Conversion::then(std::string op, const Operands& others, std::vector<Attribute> attributes) {
  NewNode next{.op = std::move(op), .outputs = copy_.outputs, .attributes = std::move(attributes)};
  next.inputs = {builder.call(std::move(copy_))};
  next.inputs.insert(next.inputs.end(), others.begin(), others.end());
  copy_ = std::move(next);
  is_changed_ = true;
}

void Conversion::become_initializer(TensorPtr tensor) {
  builder.make_initializer(*node.output(0), std::move(tensor));
  become({}, {});
}

Operand Conversion::scalar(double number, ElementType element, std::string_view role) {
  if (!float_range(element)) refuse("its {} would have to be {}", role, type_name(element));
  return builder.constant(make_floating_tensor(element, {}, {&number, 1}), role);
}

Operand Conversion::size_of(size_t index, int64_t axis) {
  if (const std::optional<int64_t> size = dim(index, axis).number())
    return builder.integers(Integers{*size}, "size");
  return builder.call("Gather",
                      {builder.call("Shape", {&input(index)}), builder.integers(Integers{axis}, "axis")});
}

std::optional<Patch> Conversion::finish(std::string description) {
  if (!is_changed_) return std::nullopt;
  if (!copy_.op.empty()) builder.add(std::move(copy_));
  return builder.finish(std::move(description));
}

}  // namespace onnx_rewrite::opset
