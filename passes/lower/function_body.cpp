// An operator that ONNX defines by a function becomes that function's body.
//
//   y = HardSwish(x)   =>   y = Mul(x, HardSigmoid(x))
#include "passes/lower/function_body.h"

#include <map>
#include <optional>
#include <utility>

#include "analysis/operators/effects.h"
#include "analysis/operators/schemas.h"
#include "io/operator_body.h"
#include "ir/graph.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

/// Those of a node in the body, with what `caller` gives for each reference, or else its default.
std::vector<Attribute> resolved_attributes(const Node& node, const Node& caller) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes()) {
    const auto* reference = attribute.as<AttributeReference>();
    if (const Attribute* given = reference ? caller.attribute(reference->name) : &attribute) {
      attributes.push_back({attribute.name, given->value});
    } else if (const std::optional<Attribute> fallback = default_attribute(caller, reference->name)) {
      attributes.push_back({attribute.name, fallback->value});
    }
  }
  return attributes;
}

/// Adds the nodes of a function's body, which has no subgraphs. It may be of another model. The last node
/// replaces the builder's subject. An output that the subject omits gets a fresh value.
void instantiate(Builder& builder, const Graph& body) {
  const Node& caller = builder.subject();
  std::map<const Value*, Operand> operands{{nullptr, {}}};
  for (size_t i = 0; i < body.inputs().size(); ++i) operands[body.inputs()[i].value] = caller.input(i);
  for (size_t i = 0; i < body.outputs().size(); ++i) {
    if (caller.output(i)) operands[body.outputs()[i].value] = caller.output(i);
  }
  for (const Node& node : body.nodes()) {
    // Runtimes know a GELU only with an Add, and its body has a Sum.
    NewNode added{.op = node.is("Sum") && node.inputs().size() == 2 ? "Add" : node.op().name,
                  .attributes = resolved_attributes(node, caller),
                  .domain = node.op().domain,
                  .replaces = node.next() ? nullptr : &caller};
    for (const Value* input : node.inputs()) added.inputs.push_back(operands.at(input));
    for (const Value* output : node.outputs()) {
      if (!operands.contains(output)) operands[output] = builder.fresh(output->name());
      added.outputs.push_back(operands.at(output));
    }
    builder.add(std::move(added));
  }
}

/// Other rules replace these, whose bodies lose the variance under a large mean, or overflow.
bool has_own_rule(const Node& node) {
  return node.is_one_of({"GroupNormalization", "LayerNormalization", "Softplus"});
}

/// Bodies are written for float. In other types they truncate attributes, round constants to float, or
/// overflow.
bool is_body_faithful(const Node& node, ElementType type) {
  if (node.is_one_of({"CastLike", "CenterCropPad", "Clip", "GreaterOrEqual", "LessOrEqual", "Relu"}))
    return true;
  if (type == ElementType::kFloat) return !node.is_one_of({"MeanVarianceNormalization", "ReduceLogSumExp"});
  return type == ElementType::kFloat16 &&
         node.is_one_of({"Attention", "Celu", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu",
                         "LogSoftmax", "Mish", "PRelu", "RMSNormalization", "ReduceL1", "ReduceSumSquare",
                         "RotaryEmbedding", "Selu", "Softmax", "Softsign", "Swish"});
}

std::optional<Refusal> find_unfaithful_body(const Node& node, ShapeAnalysis& shapes) {
  const ElementType type = shapes.element_type(*node.input(0));
  if (node.is("Celu") && shapes.rank(*node.input(0)).value_or(0) == 0)
    return decline("inexact-body", "the function by which ONNX defines it would turn a scalar into a list");
  if (is_body_faithful(node, type)) return std::nullopt;
  if (type == ElementType::kUndefined)
    return decline("unknown-shape", "the type of '{}' is not known", node.input(0)->name());
  return decline("inexact-body", "for {}, the function by which ONNX defines it may give other results",
                 type_name(type));
}

std::vector<StatedType> input_types_of(const Node& node, ShapeAnalysis& shapes) {
  std::vector<StatedType> types;
  for (const Value* input : node.inputs())
    types.push_back(input ? static_type_of(shapes.of(*input)) : StatedType());
  return types;
}

}  // namespace

Outcome expand_function_body(const Node& node, Context& context) {
  if (!node.is_standard() || !node.subgraphs().empty() || may_be_random(node) || has_own_rule(node) ||
      !node.input(0))
    return kNotACandidate;
  if (node.is("Attention") && is_read(node.output(3)))
    return decline("statistics-in-use",
                   "its scores are read, and runtimes differ on whether those are masked");
  if (auto refusal = find_attribute_reference(node)) return *refusal;
  const std::unique_ptr<Model> holder = operator_body(node, input_types_of(node, context.shapes));
  if (!holder || has_nested_graphs(*holder)) return kNotACandidate;
  if (auto refusal = find_unfaithful_body(node, context.shapes)) return *refusal;

  Builder builder(node);
  instantiate(builder, *holder->functions().front().body);
  return builder.finish("was replaced by its ONNX function body");
}

}  // namespace onnx_rewrite
