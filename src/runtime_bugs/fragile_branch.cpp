// Versions: 1.24 to 1.32.
// Seen: a branch is valid only for the inputs that reach it. Once shape inference can tell, the model
// does not load.
// Done: the values that lead to such a node are not rewritten.
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "analysis/shapes/branches.h"
#include "analysis/walk.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// Each value whose rewriting could show the fault, with the node that would be objected to.
using Culprits = std::unordered_map<const Value*, const Node*>;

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

void mark_ancestors(const Node& culprit, Culprits& fragile) {
  const auto mark = [&](const Value& value) { return fragile.emplace(&value, &culprit).second; };
  walk_back_from(culprit.outputs(), mark);
  walk_back_from(culprit.inputs(), mark);
}

/// Whether the node is in a branch that this sweep drops.
bool is_dropped(const Node& node, const Culprits& fragile, ShapeAnalysis& shapes) {
  const auto is_fragile = [&](const Value* value) { return fragile.contains(value); };
  for (const Graph* graph = &node.graph(); graph->owner(); graph = graph->parent()) {
    const Graph* taken = taken_branch(*graph->owner(), shapes);
    if (taken && taken != graph && std::ranges::none_of(graph->owner()->outputs(), is_fragile)) return true;
  }
  return false;
}

Culprits find_culprits(const Model& model, ShapeAnalysis& shapes) {
  const bool has_subgraphs = has_nested_graphs(model);
  std::vector<const Node*> culprits;
  for_each_node(model, [&](const Node& node) {
    // What an If hides may be wrong behind it too. And a Range runs on lists of one, but does not load once
    // that shows.
    const bool may_be_exposed = has_subgraphs || node.is("Range");
    if (node.graph().owner() ? is_objectionable(node, shapes) : may_be_exposed && shapes.objection_to(node))
      culprits.push_back(&node);
  });
  // An If that has to stay keeps its other branch, and the culprits in that.
  Culprits fragile;
  const auto mark_unless_dropped = [&](const Node* culprit) {
    if (is_dropped(*culprit, fragile, shapes)) return false;
    mark_ancestors(*culprit, fragile);
    return true;
  };
  while (std::erase_if(culprits, mark_unless_dropped) > 0) {
  }
  return fragile;
}

/// Even an Identity hides a constant from shape inference. The shape of a computed weight was no secret.
bool may_reveal_sizes(const Patch& patch) {
  const auto is_small = [](const TensorPtr& tensor) {
    return !tensor || tensor->element_count() <= kMaxContents;
  };
  const auto is_no_weight = [&](const NewNode& node) {
    const auto* tensor = node.op == "Constant" ? node.attributes.front().as<TensorPtr>() : nullptr;
    return !tensor || is_small(*tensor);
  };
  return !patch.redirects.empty() || std::ranges::any_of(patch.nodes, is_no_weight) ||
         std::ranges::any_of(patch.initializers | std::views::values, is_small);
}

}  // namespace

std::optional<Refusal> find_fragile_branch(const Patch& patch, Context& context) {
  if (!may_reveal_sizes(patch)) return std::nullopt;
  auto& culprits = context.memory<std::optional<Culprits>>();
  if (!culprits) culprits = find_culprits(patch.subject->graph().model(), context.shapes);
  for (const Value* output : patch.subject->outputs()) {
    const auto found = culprits->find(output);
    if (found == culprits->end()) continue;
    return decline(
        "fragile-branch",
        "a runtime could then see that '{}' does not fit the shapes in its branch, and refuse the model",
        found->second->label());
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::runtime_bugs
