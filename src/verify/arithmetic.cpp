#include "verify/arithmetic.h"

#include <algorithm>
#include <set>

namespace onnx_rewrite {
namespace {

/// The type of a value that brings one into the model. Other values inherit theirs.
ElementType introduced_type(const Value& value) {
  if (value.initializer()) return value.initializer()->type;
  const Node* producer = value.producer();
  if (!producer) {
    const Declaration* declaration = value.declaration();
    return declaration && declaration->type ? declaration->type->element : ElementType::kUndefined;
  }
  if (const TensorPtr tensor = producer->attribute_or<TensorPtr>("value", nullptr).value_or(nullptr)) {
    return tensor->type;
  }
  const std::string_view attribute = producer->is("Cast") ? "to" : "dtype";
  return static_cast<ElementType>(producer->attribute_or<int64_t>(attribute, 0).value_or(0));
}

bool is_computed_with(const Value& value) {
  const bool is_rounded_to = value.producer() && value.producer()->is("Cast");
  return is_rounded_to ||
         std::ranges::any_of(value.uses(), [](const Use& use) { return use.node && !use.node->is("Cast"); });
}

}  // namespace

ElementType narrowest_arithmetic(const Model& model) {
  std::set<ElementType> types;
  for_each_graph(model, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (is_computed_with(value)) types.insert(introduced_type(value));
    });
  });
  for (const ElementType type : {ElementType::kBfloat16, ElementType::kFloat16, ElementType::kFloat}) {
    if (types.contains(type)) return type;
  }
  return ElementType::kDouble;
}

ElementType arithmetic_to_allow(ElementType original, const Model& candidate, Fidelity fidelity) {
  const bool may_have_narrowed = fidelity == Fidelity::kLossy && original != ElementType::kBfloat16;
  return may_have_narrowed && narrowest_arithmetic(candidate) == ElementType::kFloat16 ? ElementType::kFloat16
                                                                                       : original;
}

}  // namespace onnx_rewrite
