#include "rewrite/fragile_values.h"

#include <algorithm>
#include <vector>

#include "analysis/shapes/branches.h"
#include "ir/model.h"

namespace onnx_rewrite {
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

void mark_ancestors(const Node& culprit, FragileValues::Culprits& fragile) {
  const auto mark = [&](const Value& value) { return fragile.emplace(&value, &culprit).second; };
  walk_back_from(culprit.outputs(), mark);
  walk_back_from(culprit.inputs(), mark);
}

/// Whether the node is in a branch that this sweep drops.
bool is_dropped(const Node& node, const FragileValues::Culprits& fragile, ShapeAnalysis& shapes) {
  const auto is_fragile = [&](const Value* value) { return fragile.contains(value); };
  for (const Graph* graph = &node.graph(); graph->owner(); graph = graph->parent()) {
    const Graph* taken = taken_branch(*graph->owner(), shapes);
    if (taken && taken != graph && std::ranges::none_of(graph->owner()->outputs(), is_fragile)) return true;
  }
  return false;
}

FragileValues::Culprits find_culprits(const Model& model, ShapeAnalysis& shapes) {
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
  FragileValues::Culprits fragile;
  const auto mark_unless_dropped = [&](const Node* culprit) {
    if (is_dropped(*culprit, fragile, shapes)) return false;
    mark_ancestors(*culprit, fragile);
    return true;
  };
  while (std::erase_if(culprits, mark_unless_dropped) > 0) {
  }
  return fragile;
}

}  // namespace

std::optional<Refusal> FragileValues::danger_in(const Node& node) {
  if (!culprits_) culprits_ = find_culprits(node.graph().model(), shapes_);
  for (const Value* output : node.outputs()) {
    const auto found = culprits_->find(output);
    if (found == culprits_->end()) continue;
    return decline(
        "fragile-branch",
        "a runtime could then see that '{}' does not fit the shapes in its branch, and refuse the model",
        found->second->label());
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
