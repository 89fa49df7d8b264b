#include "rewrite/pattern/pattern.h"

#include <algorithm>

namespace onnx_rewrite::pattern {

const Call* Pattern::producer_of(std::string_view value) const {
  const auto found = std::ranges::find_if(
      calls, [&](const Call& call) { return std::ranges::count(call.outputs, value) > 0; });
  return found == calls.end() ? nullptr : &*found;
}

bool Pattern::has_value(std::string_view name) const {
  const auto is_it = [&](const Argument& input) {
    return input.kind == Argument::Kind::kValue && input.name == name;
  };
  return producer_of(name) || std::ranges::any_of(calls, [&](const Call& call) {
           return std::ranges::any_of(call.inputs, is_it);
         });
}

bool Pattern::has_attribute_variable(std::string_view name) const {
  const auto is_it = [&](const Attribute& attribute) {
    const auto* reference = attribute.as<AttributeReference>();
    return reference && reference->name == name;
  };
  return std::ranges::any_of(calls,
                             [&](const Call& call) { return std::ranges::any_of(call.attributes, is_it); });
}

}  // namespace onnx_rewrite::pattern
