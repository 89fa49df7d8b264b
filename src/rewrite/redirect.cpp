#include "rewrite/redirect.h"

#include <algorithm>
#include <vector>

namespace onnx_rewrite {
namespace {

/// A subgraph is tied to the node that owns it, so that node cannot give way to a copy.
bool can_be_copied(const Node* node) { return node && node->subgraphs().empty(); }

std::vector<const Value*> with_replacement(ValueList values, const Value& from, const Value& to) {
  std::vector<const Value*> replaced(values.begin(), values.end());
  std::ranges::replace(replaced, &from, &to);
  return replaced;
}

/// Puts a node in this one's place that has `to` wherever this one has `from`.
void replace_in_node(Model& model, const Node& node, const Value& from, const Value& to) {
  Graph& graph = model.edit(node.graph());
  graph.remove(node);
  const Node& copy = graph.add_node(node.op(), node.name(), node.extras(),
                                    with_replacement(node.outputs(), from, to), node.next());
  graph.connect(copy, with_replacement(node.inputs(), from, to), node.attributes());
}

}  // namespace

bool has_fixed_reader(const Value& value) {
  return !std::ranges::all_of(value.uses(), can_be_copied, &Use::node);
}

void move_readers(Model& model, const Value& from, const Value& to) {
  const std::vector<Use> uses(from.uses().begin(), from.uses().end());
  for (const Use& use : uses) {
    if (can_be_copied(use.node) && !use.node->is_removed()) replace_in_node(model, *use.node, from, to);
  }
}

bool can_hand_over(const Value& value, const Value& heir) {
  return &value.graph() == &heir.graph() && can_be_copied(value.producer()) && !has_fixed_reader(value);
}

void hand_over(Model& model, const Value& value, const Value& heir) {
  replace_in_node(model, *value.producer(), value, heir);
  move_readers(model, value, heir);
  model.edit(value.graph()).remove(value);
}

}  // namespace onnx_rewrite
