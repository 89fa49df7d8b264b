// Steps through a graph that many rules take.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "ir/model.h"

namespace onnx_rewrite {

/// Visits the nodes of a model or a graph, at every depth.
void for_each_node(const auto& model_or_graph, auto visit) {
  for_each_graph(model_or_graph,
                 [&](const Graph& graph) { std::ranges::for_each(graph.nodes(), std::ref(visit)); });
}

size_t count_nodes_if(const auto& model_or_graph, auto test) {
  size_t count = 0;
  for_each_node(model_or_graph, [&](const Node& node) { count += test(node) ? 1 : 0; });
  return count;
}

/// The standard node of that name that gives the value as its first output, if it has a first input.
inline const Node* producer_if(const Value* value, std::string_view op) {
  const Node* node = value ? value->producer() : nullptr;
  return node && node->is(op) && node->input(0) && node->output(0) == value ? node : nullptr;
}

/// Which output of its producer the value is.
inline size_t output_index(const Value& value) {
  const ValueList outputs = value.producer()->outputs();
  return std::ranges::find(outputs, &value) - outputs.begin();
}

/// Which input of its graph the value is.
inline size_t input_index(const Value& value) {
  const auto& inputs = value.graph().inputs();
  return std::ranges::find(inputs, &value, &Declaration::value) - inputs.begin();
}

inline bool has_one_reader(const Value& value) { return value.uses().size() == 1; }

/// The standard node that gives the value to its only reader. Else null.
inline const Node* owned_producer(const Value* value, std::string_view op) {
  const Node* node = producer_if(value, op);
  return node && has_one_reader(*value) ? node : nullptr;
}

/// The only reader, if it is such a node of the same graph. Else null.
inline const Node* only_reader(const Value& value, std::string_view op) {
  const Node* reader = has_one_reader(value) ? value.uses().front().node : nullptr;
  const bool fits = reader && reader->is(op) && reader->output(0) && &reader->graph() == &value.graph();
  return fits ? reader : nullptr;
}

inline const Value* other_operand(const Node& node, const Value* operand) {
  return node.input(node.input(0) == operand ? 1 : 0);
}

}  // namespace onnx_rewrite
