// Pairs of Casts whose first loses nothing, and a CastLike of a known type.
//
//   y = Cast<float>(Cast<int64>(x_int32))   =>   y = Cast<float>(x_int32)
#include <utility>

#include "analysis/ranges/conversions.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"
#include "rewrite/pattern/match.h"
#include "rewrite/pattern/parse.h"

namespace onnx_rewrite::simplify_rules {

Outcome merge_casts(const Node& node, Context& context) {
  static const pattern::Pattern two_casts =
      pattern::parse_pattern("{ m = Cast <...> (x)  y = Cast <...> (m) }");
  const std::optional<pattern::Match> found = match(two_casts, node, context.shapes);
  if (!found) return kNotACandidate;
  const Node* earlier = &found->producer("m");
  const ElementType source = context.shapes.element_type(found->value("x"));
  const ElementType middle = context.shapes.element_type(found->value("m"));
  const ElementType target = context.shapes.element_type(found->value("y"));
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
