// Casts that change nothing, and pairs whose first loses nothing.
//
//   y = Cast<float>(Cast<int64>(x_int32))   =>   y = Cast<float>(x_int32)
#include <utility>

#include "analysis/ranges/conversions.h"
#include "passes/optimize/simplify/common.h"
#include "passes/optimize/simplify/rules.h"

namespace onnx_rewrite::simplify_rules {
Outcome drop_cast(const Node& node, Context& context) {
  const ElementType type = context.shapes.element_type(*node.input(0));
  if (type != context.shapes.element_type(*node.output(0))) return kNotACandidate;
  if (!is_plain_number(type) && type != ElementType::kString) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome merge_casts(const Node& node, Context& context) {
  const Node* earlier = producer_if(node.input(0), "Cast");
  if (!earlier) return kNotACandidate;
  const ElementType source = context.shapes.element_type(*earlier->input(0));
  const ElementType middle = context.shapes.element_type(*node.input(0));
  const ElementType target = context.shapes.element_type(*node.output(0));
  if (!is_plain_number(source) || !is_plain_number(middle) || !is_plain_number(target)) return kNotACandidate;
  if (!holds_all_of(middle, source)) {
    if (source != target) return kNotACandidate;
    return decline("lossy-cast", "it casts back to {} from {}, which does not hold every such number",
                   type_name(source), type_name(middle));
  }
  if (source == target) return cancel(node, *earlier);
  // An integer that is out of range wraps around. What a floating number does is up to the runtime.
  if (is_floating(middle) && is_integer(target) && !holds_all_of(target, source)) return kNotACandidate;
  Builder builder(node);
  NewNode replacement = builder.clone_and_replace(node);
  replacement.inputs = {earlier->input(0)};
  return replace_with(builder, std::move(replacement), merged_with(*earlier));
}

Outcome resolve_cast_like(const Node& node, Context& context) {
  const ElementType type =
      node.input(1) ? context.shapes.element_type(*node.input(1)) : ElementType::kUndefined;
  if (type == ElementType::kUndefined) return kNotACandidate;
  Builder builder(node);
  NewNode cast{.op = "Cast", .inputs = {node.input(0)}, .attributes = node.attributes()};
  set_attribute(cast, "to", static_cast<int64_t>(type));
  return replace_with(builder, std::move(cast), fmt::format("became a Cast to {}", type_name(type)));
}

}  // namespace onnx_rewrite::simplify_rules
