#include "analysis/shapes/branches.h"

#include <algorithm>
#include <vector>

#include "ir/graph.h"

namespace onnx_rewrite {

const Graph* branch_for(const Node& node, bool condition) {
  const char* name = condition ? "then_branch" : "else_branch";
  const Graph* branch = node.attribute_or<const Graph*>(name, nullptr).value_or(nullptr);
  if (!branch || branch->outputs().size() != node.outputs().size()) return nullptr;
  const auto is_constant = [](const Declaration& input) {
    return input.value->is_removed() || input.value->initializer();
  };
  return std::ranges::all_of(branch->inputs(), is_constant) ? branch : nullptr;
}

const Graph* taken_branch(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("If") || !node.input(0)) return nullptr;
  const std::optional<std::vector<Dim>>& condition = shapes.of(*node.input(0)).contents;
  if (!condition || condition->size() != 1 || !condition->front().number()) return nullptr;
  return branch_for(node, condition->front().number() != 0);
}

void walk_back_from(ValueList values, const std::function<bool(const Value&)>& is_new) {
  std::vector<const Value*> pending(values.begin(), values.end());
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!value || !is_new(*value)) continue;
    const Node* source = value->is_graph_input() ? value->graph().owner() : value->producer();
    if (!source) continue;
    pending.insert(pending.end(), source->inputs().begin(), source->inputs().end());
    for (const Graph* subgraph : source->subgraphs()) {
      for (const Declaration& output : subgraph->outputs()) pending.push_back(output.value);
    }
  }
}

}  // namespace onnx_rewrite
