#include "passes/convert/opset/inference.h"

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace onnx_rewrite::opset {
namespace {

using Calls = std::vector<const Node*>;

void assume_arguments(const Function& function, const Calls& calls, ShapeAnalysis& shapes) {
  const auto& inputs = function.body->inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::optional<Facts> common;
    for (const Node* call : calls) {
      const Facts given = call->input(i) ? shapes.of(*call->input(i)) : Facts();
      common = common ? either_of(*common, given) : given;
    }
    if (common) shapes.assume(*inputs[i].value, *std::move(common));
  }
}

void for_each_call(const Graph& top, const std::function<void(const Node&)>& visit) {
  for_each_graph(top, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (node.op().function) visit(node);
    }
  });
}

void infer_values(const Graph& graph, ShapeAnalysis& shapes) {
  for_each_value(graph, [&](const Value& value) { shapes.of(value); });
}

}  // namespace

void infer_everything(const Model& model, ShapeAnalysis& shapes) {
  std::map<const Function*, Calls> calls;
  std::map<const Function*, size_t> calls_seen;
  std::vector<const Graph*> ready{&model.graph()};
  const auto note_call = [&](const Node& call) { calls[call.op().function].push_back(&call); };
  for_each_call(model.graph(), note_call);
  for (const Function& function : model.functions()) for_each_call(*function.body, note_call);
  for (const Function& function : model.functions()) {
    if (!calls.contains(&function)) ready.push_back(function.body);
  }
  while (!ready.empty()) {
    const Graph& top = *ready.back();
    ready.pop_back();
    for_each_graph(top, [&](const Graph& graph) { infer_values(graph, shapes); });
    for_each_call(top, [&](const Node& call) {
      const Function* callee = call.op().function;
      if (++calls_seen[callee] < calls[callee].size()) return;
      assume_arguments(*callee, calls[callee], shapes);
      ready.push_back(callee->body);
    });
  }
  // Functions that call each other are never ready.
  for_each_graph(model, [&](const Graph& graph) { infer_values(graph, shapes); });
}

void state_scan_outputs(Model& model, ShapeAnalysis& shapes) {
  for_each_graph(model, [&](const Graph& body) {
    if (!body.owner() || !body.owner()->is("Scan")) return;
    for (const Declaration& output : body.outputs()) {
      const Facts& facts = shapes.of(*output.value);
      if ((output.type && output.type->shape) || !facts.shape || facts.type == ElementType::kUndefined)
        continue;
      StatedType type{.element = facts.type, .shape = std::vector<StatedDim>()};
      for (const Dim& dim : *facts.shape) type.shape->push_back({.size = dim.number()});
      model.edit(body).set_stated_type(output, std::move(type));
    }
  });
}

}  // namespace onnx_rewrite::opset
