// Casts that change nothing, and pairs whose first loses nothing.
//
//   y = Cast<float>(Cast<int64>(x_int32))   =>   y = Cast<float>(x_int32)
#include "passes/simplify/casts.h"

#include <algorithm>
#include <utility>

#include "ir/floats.h"
#include "passes/simplify/common.h"
#include "passes/simplify/rules.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// Float8 types saturate even in a Cast to themselves, and few operators take the packed ones.
bool is_plain_number(ElementType type) {
  return type == ElementType::kBool || float_range(type) || (is_integer(type) && bit_width(type) >= 8);
}

/// How many binary digits the type holds, without the sign.
int digits_of(ElementType type) {
  switch (type) {
    case ElementType::kBool: return 1;
    case ElementType::kBfloat16: return 8;
    case ElementType::kFloat16: return 11;
    case ElementType::kFloat: return 24;
    case ElementType::kDouble: return 53;
    default: return bit_width(type) - (is_signed_integer(type) ? 1 : 0);
  }
}

bool holds_all_of(ElementType wide, ElementType narrow) {
  if (digits_of(wide) < digits_of(narrow)) return false;
  if (is_floating(narrow))
    return is_floating(wide) && float_range(wide)->largest >= float_range(narrow)->largest;
  return !is_signed_integer(narrow) || is_signed_integer(wide) || is_floating(wide);
}

bool comes_from_lossy_cast(const Value* value, ShapeAnalysis& shapes) {
  const Node* cast = producer_if(value, "Cast");
  if (!cast || !cast->input(0)) return false;
  const ElementType source = shapes.element_type(*cast->input(0));
  const ElementType result = shapes.element_type(*value);
  if (result == ElementType::kBool) return false;
  return !is_plain_number(source) || !is_plain_number(result) || !holds_all_of(result, source);
}

bool casts_to_bool(const Node* node, ShapeAnalysis& shapes) {
  return node && (node->is("Cast") || node->is("CastLike")) && node->output(0) &&
         shapes.element_type(*node->output(0)) == ElementType::kBool;
}

}  // namespace

std::optional<Refusal> find_skipped_cast(const Patch& patch, ShapeAnalysis& shapes) {
  const auto brings_readers_together = [&](const Redirect& redirect) {
    return comes_from_lossy_cast(redirect.to, shapes) && !comes_from_lossy_cast(redirect.from, shapes) &&
           std::ranges::any_of(redirect.from->uses(),
                               [&](const Use& use) { return casts_to_bool(use.node, shapes); });
  };
  const auto moves_up_to_it = [&](const NewNode& node) {
    return node.op == "Cast" && casts_to_bool(patch.subject, shapes) &&
           node.inputs.front().existing != patch.subject->input(0) &&
           comes_from_lossy_cast(node.inputs.front().existing, shapes);
  };
  if (std::ranges::none_of(patch.redirects, brings_readers_together) &&
      std::ranges::none_of(patch.nodes, moves_up_to_it))
    return std::nullopt;
  return decline("runtime-optimizer",
                 "ONNX Runtime would skip a Cast that loses something, right before a Cast to bool");
}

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
  NewNode heir = builder.succeed(node);
  heir.inputs = {earlier->input(0)};
  return replace_with(builder, std::move(heir), merged_with(*earlier));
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
