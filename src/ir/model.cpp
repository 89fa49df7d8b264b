#include "ir/model.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace onnx_rewrite {

Model::Model(ModelHeader header) : header_(std::move(header)) { add_graph(nullptr, nullptr); }

const Operator* Model::find_operator(std::string_view domain, std::string_view name,
                                     std::string_view overload) const {
  const auto found = operators_.find({name, canonical_domain(domain), overload});
  return found == operators_.end() ? nullptr : &found->second;
}

Graph& Model::edit(const Graph& graph) {
  if (&graph.model() != this) throw std::logic_error("a model was asked to edit another model's graph");
  return const_cast<Graph&>(graph);
}

Function& Model::edit(const Function& function) {
  if (&function.body->model() != this)
    throw std::logic_error("a model was asked to edit another model's function");
  return const_cast<Function&>(function);
}

Graph& Model::add_graph(const Node* owner, const Function* function) {
  return graphs_.emplace_back(*this, owner, function);
}

Function& Model::add_function(std::string_view domain, std::string_view name, std::string_view overload) {
  Operator& op = operator_entry(domain, name, overload);
  Function& function = *functions_.emplace_back(&function_storage_.emplace_back());
  op.function = &function;
  function.op = &op;
  function.body = &add_graph(nullptr, &function);
  return function;
}

void Model::remove_functions_if(const std::function<bool(const Function&)>& goes) {
  for (Function* function : functions_) {
    if (!goes(*function)) continue;
    function->is_removed = true;
    const Operator& op = *function->op;
    operator_entry(op.domain, op.name, op.overload).function = nullptr;
  }
  std::erase_if(functions_, [](const Function* function) { return function->is_removed; });
}

const Operator& Model::intern_operator(std::string_view domain, std::string_view name,
                                       std::string_view overload) {
  return operator_entry(domain, name, overload);
}

Operator& Model::operator_entry(std::string_view domain, std::string_view name, std::string_view overload) {
  header_.spells_default_domain |= domain != canonical_domain(domain);
  domain = canonical_domain(domain);
  if (const auto found = operators_.find({name, domain, overload}); found != operators_.end()) {
    return found->second;
  }
  return operators_[{keep(name), keep(domain), keep(overload)}] =
             Operator{std::string(domain), std::string(name), std::string(overload)};
}

std::string_view Model::keep(std::string_view text) {
  if (text.empty()) return {};
  auto* copy = static_cast<char*>(memory_.allocate(text.size(), 1));
  text.copy(copy, text.size());
  return {copy, text.size()};
}

bool has_nested_graphs(const Model& model) {
  return std::ranges::any_of(model.graphs(),
                             [](const Graph& graph) { return graph.owner() && !graph.is_removed(); });
}

void for_each_graph(const Graph& graph, const std::function<void(const Graph&)>& visit) {
  visit(graph);
  for (const Node& node : graph.nodes()) {
    for (const Graph* subgraph : node.subgraphs()) for_each_graph(*subgraph, visit);
  }
}

void for_each_graph(const Model& model, const std::function<void(const Graph&)>& visit) {
  for (const Graph& graph : model.graphs()) {
    const bool is_in_removed_function = graph.function() && graph.function()->is_removed;
    if (!graph.is_removed() && !is_in_removed_function) visit(graph);
  }
}

void for_each_value(const Graph& graph, const std::function<void(const Value&)>& visit) {
  for (const Declaration& input : graph.inputs()) {
    if (!input.value->is_removed()) visit(*input.value);
  }
  for (const Value* value : graph.initializers()) {
    if (!value->is_removed() && !value->is_graph_input()) visit(*value);
  }
  for (const Node& node : graph.nodes()) {
    for (const Value* value : node.outputs()) {
      if (value) visit(*value);
    }
  }
}

}  // namespace onnx_rewrite
