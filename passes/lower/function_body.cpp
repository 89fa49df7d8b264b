// An operator that ONNX defines by a function becomes that function's body.
//
//   y = HardSwish(x)   =>   y = Mul(x, HardSigmoid(x))
#include <optional>

#include "analysis/effects.h"
#include "analysis/schemas.h"
#include "io/operator_body.h"
#include "passes/lower/rules.h"
#include "rewrite/instantiate.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

/// These bodies subtract the square of the mean from the mean of squares, or overflow where the operator does
/// not.
bool has_unstable_body(const Node& node) {
  return node.is_one_of({"GroupNormalization", "LayerNormalization", "MeanVarianceNormalization",
                         "ReduceLogSumExp", "Softplus"});
}

std::vector<StatedType> input_types_of(const Node& node, ShapeAnalysis& shapes) {
  std::vector<StatedType> types;
  for (const Value* input : node.inputs()) {
    StatedType& type = types.emplace_back();
    if (!input) continue;
    const Facts& facts = shapes.of(*input);
    type.element = facts.type;
    if (!facts.shape) continue;
    type.shape.emplace();
    for (const Dim& dim : *facts.shape) type.shape->push_back({.size = dim.number()});
  }
  return types;
}

}  // namespace

Outcome expand_function_body(const Node& node, Context& context) {
  if (!node.is_standard() || !node.subgraphs().empty() || may_be_random(node) || has_unstable_body(node))
    return kNotACandidate;
  if (node.is("Attention") && is_read(node.output(3)))
    return decline("statistics-in-use",
                   "its scores are read, and runtimes differ on whether those are masked");
  if (std::optional<Refusal> refusal = find_attribute_reference(node)) return *std::move(refusal);
  const std::unique_ptr<Model> holder = operator_body(node, input_types_of(node, context.shapes));
  if (!holder || has_nested_graphs(*holder)) return kNotACandidate;

  std::optional<Attribute> fallback;
  const auto attribute_named = [&](std::string_view name) -> const AttributeValue* {
    if (const Attribute* given = node.attribute(name)) return &given->value;
    fallback = default_attribute(node, std::string(name));
    return fallback ? &fallback->value : nullptr;
  };
  Builder builder(node);
  instantiate(builder, *holder->functions().front().body,
              Operands(node.inputs().begin(), node.inputs().end()),
              Operands(node.outputs().begin(), node.outputs().end()), attribute_named);
  return builder.finish("became the nodes by which ONNX defines it");
}

}  // namespace onnx_rewrite
