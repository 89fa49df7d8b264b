#include "passes/fold_constants/branches.h"

#include <algorithm>
#include <vector>

#include "ir/model.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::fold {
namespace {

bool contradicts_stated_shape(const Value* value, ShapeAnalysis& shapes) {
  const Declaration* entry = value ? value->declaration() : nullptr;
  if (!entry || !entry->type || !entry->type->shape) return false;
  const std::optional<Shape>& shape = shapes.of(*value).shape;
  return shape &&
         !std::ranges::equal(*shape, *entry->type->shape, [](const Dim& dim, const StatedDim& stated) {
           return !dim.number() || !stated.size || dim.number() == stated.size;
         });
}

bool is_objectionable(const Node& node, ShapeAnalysis& shapes) {
  return shapes.objection_to(node) || std::ranges::any_of(node.outputs(), [&](const Value* output) {
           return contradicts_stated_shape(output, shapes);
         });
}

void mark_ancestors(const Node& culprit, FragileValues& fragile) {
  std::vector<const Value*> pending(culprit.inputs().begin(), culprit.inputs().end());
  pending.insert(pending.end(), culprit.outputs().begin(), culprit.outputs().end());
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!value || !fragile.emplace(value, &culprit).second) continue;
    const Node* source = value->is_graph_input() ? value->graph().owner() : value->producer();
    if (!source) continue;
    pending.insert(pending.end(), source->inputs().begin(), source->inputs().end());
    for (const Graph* subgraph : source->subgraphs()) {
      for (const Declaration& output : subgraph->outputs()) pending.push_back(output.value);
    }
  }
}

/// Whether the node is in a branch that this sweep drops.
bool is_dropped(const Node& node, const FragileValues& fragile, ShapeAnalysis& shapes) {
  const auto is_fragile = [&](const Value* value) { return fragile.contains(value); };
  for (const Graph* graph = &node.graph(); graph->owner(); graph = graph->parent()) {
    const Graph* taken = taken_branch(*graph->owner(), shapes);
    if (taken && taken != graph && std::ranges::none_of(graph->owner()->outputs(), is_fragile)) return true;
  }
  return false;
}

}  // namespace

const Graph* taken_branch(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("If") || !node.input(0)) return nullptr;
  const std::optional<std::vector<Dim>>& condition = shapes.of(*node.input(0)).contents;
  if (!condition || condition->size() != 1 || !condition->front().number()) return nullptr;
  return branch_for(node, condition->front().number() != 0);
}

const Graph* branch_for(const Node& node, bool condition) {
  const char* name = condition ? "then_branch" : "else_branch";
  const Graph* branch = node.attribute_or<const Graph*>(name, nullptr).value_or(nullptr);
  if (!branch || branch->outputs().size() != node.outputs().size()) return nullptr;
  const auto is_constant = [](const Declaration& input) {
    return input.value->is_removed() || input.value->initializer();
  };
  return std::ranges::all_of(branch->inputs(), is_constant) ? branch : nullptr;
}

Patch replace_with_branch(const Node& node, const Graph& branch) {
  Builder builder(node);
  builder.unwrap(branch);
  builder.replace_weights();
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) builder.redirect(*node.output(i), *branch.outputs()[i].value);
  }
  return builder.finish("was replaced by the only branch that can run");
}

FragileValues find_fragile_values(const Model& model, ShapeAnalysis& shapes) {
  const bool has_subgraphs = has_nested_graphs(model);
  std::vector<const Node*> culprits;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      // What an If hides may be wrong behind it too. And a Range runs on lists of one, but does not load once
      // that shows.
      const bool may_be_exposed = has_subgraphs || node.is("Range");
      if (graph.owner() ? is_objectionable(node, shapes) : may_be_exposed && shapes.objection_to(node))
        culprits.push_back(&node);
    }
  });
  // An If that has to stay keeps its other branch, and the culprits in that.
  FragileValues fragile;
  const auto mark_unless_dropped = [&](const Node* culprit) {
    if (is_dropped(*culprit, fragile, shapes)) return false;
    mark_ancestors(*culprit, fragile);
    return true;
  };
  while (std::erase_if(culprits, mark_unless_dropped) > 0) {
  }
  return fragile;
}

}  // namespace onnx_rewrite::fold
