#include "rewrite/builder.h"

#include <fmt/format.h>

#include <utility>

#include "ir/graph.h"
#include "rewrite/apply/obstacles.h"

namespace onnx_rewrite {

Operand Builder::constant(TensorPtr tensor, std::string_view role) {
  const Operand operand = fresh(role);
  patch_.values.back().constant = std::move(tensor);
  return operand;
}

Operand Builder::integers(std::span<const int64_t> values, std::string_view role) {
  return constant(make_int64_tensor({std::ssize(values)}, values), role);
}

Operand Builder::integer(int64_t value, std::string_view role) {
  return constant(make_int64_tensor({}, {&value, 1}), role);
}

Operand Builder::fresh(std::string_view role, std::optional<StatedType> stated_type) {
  Operand operand;
  operand.fresh = patch_.values.size();
  patch_.values.push_back(
      {.name_hint = fmt::format("{}/{}", subject().label(), role), .stated_type = std::move(stated_type)});
  return operand;
}

void Builder::remove(const Node& node) {
  if (&node != patch_.subject) patch_.removed.push_back(&node);
}

NewNode Builder::clone_and_replace(const Node& node) {
  remove(node);
  return {.op = node.op().name,
          .inputs = Operands(node.inputs().begin(), node.inputs().end()),
          .outputs = Operands(node.outputs().begin(), node.outputs().end()),
          .attributes = node.attributes(),
          .domain = node.op().domain,
          .replaces = &node};
}

Operand Builder::call(std::string_view op, Operands inputs, std::vector<Attribute> attributes) {
  return call({.op = std::string(op), .inputs = std::move(inputs), .attributes = std::move(attributes)});
}

Operand Builder::call(NewNode node) {
  const Operand output = fresh(fmt::format("{}_output", node.op));
  node.outputs = {output};
  add(std::move(node));
  return output;
}

Patch Builder::finish(std::string description) {
  patch_.description = std::move(description);
  return std::move(patch_);
}

bool Builder::make_constant(const Value& value, const TensorPtr& tensor) {
  const bool wants_node = value.is_graph_output() && fits_constant_node(value.graph(), tensor->type);
  if (can_have_initializers(value.graph()) && !wants_node) {
    make_initializer(value, tensor);
    return true;
  }
  add({.op = "Constant", .outputs = {&value}, .attributes = {{"value", tensor}}});
  return false;
}

Patch bypass(const Node& node, const Value& source, std::string_view why) {
  Builder builder(node);
  builder.redirect(*node.output(0), source);
  return builder.finish(fmt::format("was dropped, since {}", why));
}

Patch cancel(const Node& node, const Node& earlier) {
  return bypass(node, *earlier.input(0),
                fmt::format("it undoes the {} '{}'", earlier.op().name, earlier.label()));
}

Patch replace_with(Builder& builder, NewNode replacement, std::string description) {
  replacement.outputs = {builder.subject().output(0)};
  replacement.replaces = &builder.subject();
  builder.add(std::move(replacement));
  return builder.finish(std::move(description));
}

std::string merged_with(const Node& earlier) {
  return fmt::format("was merged with the {} '{}'", earlier.op().name, earlier.label());
}

void erase_attribute(NewNode& node, std::string_view name) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

void set_attribute(NewNode& node, std::string name, AttributeValue value) {
  erase_attribute(node, name);
  node.attributes.push_back({std::move(name), std::move(value)});
}

}  // namespace onnx_rewrite
