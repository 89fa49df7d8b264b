#include "rewrite/lowering/clean_up.h"

#include <optional>

#include "analysis/constants/constants.h"
#include "analysis/operators/kinds.h"
#include "analysis/ranges/integer_tensors.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "ops/builders.h"
#include "rewrite/apply/redirect.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {
namespace {

/// Null unless the node casts a few constant numbers to a floating type, or to int32 if that holds them.
TensorPtr cast_constant(const Node& node, ElementType type) {
  const bool is_plain = float_range(type) || type == ElementType::kInt32;
  const TensorPtr tensor = is_cast(node) && is_plain ? constant_of(node.input(0)) : nullptr;
  const auto numbers =
      tensor && tensor->element_count() <= kMaxContents ? read_numbers(*tensor) : std::nullopt;
  if (numbers && float_range(type)) return make_floating_tensor(type, tensor->dims, *numbers);
  return numbers && fits_int32(bounds_of_elements(*tensor)) && is_plain_integer(tensor->type)
             ? clamped_tensor(tensor, type)
             : nullptr;
}

/// A body may cut off a remainder and join it again, even if that is empty.
std::optional<Patch> drop_empty_parts(const Node& concat, ShapeAnalysis& shapes) {
  const std::optional<int64_t> axis = concat.attribute_or<int64_t>("axis", 0);
  Builder builder(concat);
  NewNode shorter = builder.clone_and_replace(concat);
  const auto is_empty = [&](const Operand& part) {
    return axis && part.existing && shapes.static_dim(*part.existing, *axis) == 0;
  };
  if (std::erase_if(shorter.inputs, is_empty) == 0 || shorter.inputs.empty()) return std::nullopt;
  builder.add(std::move(shorter));
  return builder.finish("");
}

std::optional<Patch> resolve(const Node& node, ShapeAnalysis& shapes) {
  if (node.outputs().size() != 1 || !node.output(0)) return std::nullopt;
  const Value& output = *node.output(0);
  const Facts& facts = shapes.of(output);
  Builder builder(node);
  TensorPtr constant = node.is("Constant") ? constant_of(&output) : tensor_of_contents(facts);
  if (!constant) constant = cast_constant(node, facts.type);
  const bool is_typed_cast = is_cast(node) && facts.type != ElementType::kUndefined;
  if (constant && !has_fixed_reader(output)) {
    shapes.learn(output, constant);
    builder.make_initializer(output, constant);
  } else if (node.is("Identity") || (is_typed_cast && shapes.element_type(*node.input(0)) == facts.type)) {
    builder.redirect(output, *node.input(0));
  } else if (is_typed_cast && node.is("CastLike")) {
    NewNode cast = cast_node(builder, node.input(0), facts.type);
    cast.outputs = {&output};
    builder.add(std::move(cast));
  } else {
    return node.is("Concat") ? drop_empty_parts(node, shapes) : std::nullopt;
  }
  return builder.finish("");
}

}  // namespace

void clean_up(Draft& draft, std::span<const Node* const> nodes, ShapeAnalysis& shapes) {
  for (const Node* node : nodes) {
    if (node->is_removed()) continue;
    if (const std::optional<Patch> patch = resolve(*node, shapes)) draft.refine(*patch);
  }
}

}  // namespace onnx_rewrite
