#include "rewrite/simple_patches.h"

#include <fmt/format.h>

#include <utility>

namespace onnx_rewrite {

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
