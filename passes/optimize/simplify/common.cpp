#include "passes/optimize/simplify/common.h"

#include <algorithm>
#include <utility>

#include "ir/graph.h"
#include "rewrite/redirect.h"

namespace onnx_rewrite::simplify_rules {

const Node* producer_if(const Value* value, std::string_view op) {
  const Node* node = value ? value->producer() : nullptr;
  return node && node->is(op) && node->input(0) && node->output(0) == value ? node : nullptr;
}

bool has_one_reader(const Value& value) { return value.uses().size() == 1; }

bool is_same_shape(const Shape& a, const Shape& b) { return std::ranges::equal(a, b, is_same); }

bool keeps_shape(const Value& before, const Value& after, ShapeAnalysis& shapes) {
  const std::optional<Shape>& first = shapes.of(before).shape;
  const std::optional<Shape>& second = shapes.of(after).shape;
  return first && second && is_same_shape(*first, *second);
}

bool needs_identity(const Value& from, const Value& to) {
  return has_fixed_reader(from) && !can_hand_over(to, from);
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

void set_attribute(NewNode& node, std::string name, AttributeValue value) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  node.attributes.push_back({std::move(name), std::move(value)});
}

}  // namespace onnx_rewrite::simplify_rules
