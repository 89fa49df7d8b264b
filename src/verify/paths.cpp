#include "verify/paths.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/effects.h"
#include "analysis/operators/kinds.h"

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

/// Every floating type holds it exactly.
bool is_tiny_integer(const Value* value) {
  if (!value) return false;
  const ElementType type = introduced_type(*value);
  return type == ElementType::kBool || (is_integer(type) && bit_width(type) <= 8) ||
         (value->producer() && value->producer()->is_one_of({"And", "Equal", "Greater", "GreaterOrEqual",
                                                             "Less", "LessOrEqual", "Not", "Or"}));
}

}  // namespace

ElementType coarser(ElementType a, ElementType b) {
  for (const ElementType type : {ElementType::kBfloat16, ElementType::kFloat16, ElementType::kFloat}) {
    if (a == type || b == type) return type;
  }
  return ElementType::kDouble;
}

void Path::join(const Path& other) {
  arithmetic = coarser(arithmetic, other.arithmetic);
  has_float16 |= other.has_float16;
  varies |= other.varies;
  carries_data |= other.carries_data;
}

Paths::Paths(const Model& model) { trace(model.graph()); }

Path Paths::of(const Value& value) const {
  if (const auto known = paths_.find(&value); known != paths_.end()) return known->second;
  const bool is_fed = value.is_graph_input() && !constant_of(&value);
  return {.has_float16 = introduced_type(value) == ElementType::kFloat16,
          .varies = is_fed,
          .carries_data = is_fed};
}

Path Paths::of_outputs(const Graph& graph) const {
  Path path;
  for (const Declaration& output : graph.outputs()) path.join(of(*output.value));
  return path;
}

void Paths::trace(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const Path path = through(node);
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      Path own = of(*output);
      if (node.is("Cast") && !is_tiny_integer(node.input(0))) own.arithmetic = introduced_type(*output);
      own.join(path);
      paths_[output] = own;
    }
  }
}

Path Paths::through(const Node& node) {
  Path path;
  for (const Value* input : node.inputs()) {
    if (!input) continue;
    path.join(of(*input));
    if (!node.is("Cast")) path.arithmetic = coarser(path.arithmetic, introduced_type(*input));
  }
  if (node.is_one_of({"Shape", "Size"})) return {.varies = path.varies};
  if (may_be_random(node) && !is_inference_dropout(node)) path.join({.varies = true, .carries_data = true});
  for (const Graph* subgraph : node.subgraphs()) {
    trace(*subgraph);
    path.join(of_outputs(*subgraph));
  }
  if (const Function* function = node.op().function) {
    if (functions_.try_emplace(function).second) {
      trace(*function->body);
      functions_[function] = of_outputs(*function->body);
    }
    path.join({functions_[function].arithmetic, functions_[function].has_float16});
  }
  return path;
}

bool is_step(const Node& node) {
  if (is_cast(node)) return !is_floating(introduced_type(*node.output(0)));
  return computes_in_steps(node) || node.is_one_of({"DynamicQuantizeLinear", "QuantizeLinear"});
}

}  // namespace onnx_rewrite
