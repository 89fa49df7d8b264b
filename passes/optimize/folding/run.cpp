#include "passes/optimize/folding/run.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>

namespace onnx_rewrite {

OrRefusal<Nodes> find_other_users(const Value& value, const Node& reader, const ReaderCheck& check_slice) {
  if (value.is_graph_output())
    return decline("graph-output", "'{}' is also an output of its graph", value.name());
  Nodes other_users;
  bool has_seen_reader = false;
  for (const Use& use : value.uses()) {
    if (!use.node) return decline("shared-output", "the model also refers to '{}' by name", value.name());
    const Node& node = *use.node;
    if (&node.graph() != &value.graph())
      return decline("read-in-subgraph", "'{}' is read in a subgraph, by '{}'", value.name(), node.label());
    if (&node == &reader && !std::exchange(has_seen_reader, true)) continue;
    if (check_slice && node.is("Slice") && use.index == 0) {
      if (auto refusal = check_slice(node)) return *refusal;
    } else if (!node.is("Shape") && !node.is("Size")) {
      return decline("shared-output", "'{}' is also read by the {} '{}'", value.name(), node.op().name,
                     node.label());
    }
    other_users.push_back(&node);
  }
  return other_users;
}

void redirect(Builder& builder, const Nodes& other_users, Operand replacement) {
  for (const Node* node : other_users) {
    NewNode copy = builder.clone_and_replace(*node);
    copy.inputs.front() = replacement;
    builder.add(std::move(copy));
  }
}

void Run::replace(Builder& builder, const TensorPtr& addend, Operand input, Operand output,
                  const Node& place) const {
  for (const Node* node : nodes) builder.remove(*node);
  if (!addend) return;
  const auto add = std::ranges::find_if(nodes, [](const Node* node) { return node->is("Add"); });
  builder.add({.op = "Add",
               .inputs = {input, builder.constant(addend, "addend")},
               .outputs = {output},
               .replaces = add == nodes.end() ? nullptr : *add,
               .place = &place});
}

std::string Run::describe(const Node& layer, const Node& subject, bool leaves_add) const {
  std::vector<std::string> others;
  for (const Node* node : nodes) {
    if (node != &subject) others.push_back(fmt::format("the {} '{}'", node->op().name, node->label()));
  }
  return fmt::format("was folded into the {} '{}'{}{}{}", layer.op().name, layer.label(),
                     others.empty() ? "" : ", with ", fmt::join(others, " and "),
                     leaves_add ? "; one Add stays" : "");
}

}  // namespace onnx_rewrite
