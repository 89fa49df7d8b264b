#include "rewrite/lowering/draft.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "rewrite/apply/redirect.h"

namespace onnx_rewrite {

Graph& DraftSpace::graph_like(const Graph& graph) {
  return graphs_.try_emplace(graph.function(), model_, nullptr, graph.function()).first->second;
}

Draft::Draft(DraftSpace& space, ShapeAnalysis& shapes, const Patch& patch)
    : patch_(patch), model_(space.model()), graph_(space.graph_like(patch.subject->graph())) {
  for (const NewNode& node : patch.nodes) {
    for (const Operand& output : node.outputs) {
      if (!output.existing) continue;
      const Value& stand_in = graph_.add_value(output.existing->name());
      graph_.pin(stand_in, /*trainable=*/false);
      shapes.assume(stand_in, shapes.of(*output.existing));
      stand_ins_[output.existing] = &stand_in;
    }
  }
  add(patch, nullptr, nullptr);
  remove_unread();
}

Draft::~Draft() {
  for (const Node* node : nodes()) graph_.remove(*node);
}

std::vector<const Node*> Draft::nodes() const {
  std::vector<const Node*> all;
  for (const Node& node : graph_.nodes()) all.push_back(&node);
  return all;
}

const Value* Draft::drafted(const Value* value) const {
  const auto stand_in = stand_ins_.find(value);
  return stand_in == stand_ins_.end() ? value : stand_in->second;
}

std::vector<const Node*> Draft::add(const Patch& patch, const Node* successor, const Node* place) {
  std::vector<const Value*> fresh;
  for (const NewValue& value : patch.values) {
    fresh.push_back(&graph_.add_value(value.name_hint));
    if (value.constant) graph_.set_initializer(*fresh.back(), value.constant);
    if (value.stated_type) stated_types_[fresh.back()] = value.stated_type;
  }
  const auto resolve = [&](const Operands& operands) {
    std::vector<const Value*> values;
    for (const Operand& operand : operands)
      values.push_back(operand.fresh ? fresh[*operand.fresh] : drafted(operand.existing));
    return values;
  };
  std::vector<const Node*> added;
  added.reserve(patch.nodes.size());
  for (const NewNode& node : patch.nodes) {
    added.push_back(&add_node(node, resolve(node.inputs), resolve(node.outputs), successor));
    places_[added.back()] = &patch == &patch_ ? node.place : place;
  }
  return added;
}

const Node& Draft::add_node(const NewNode& node, ValueList inputs, ValueList outputs, const Node* successor) {
  const Node& added =
      graph_.add_node(model_.intern_operator(node.domain, node.op), {}, {}, outputs, successor);
  graph_.connect(added, inputs, node.attributes);
  return added;
}

std::vector<const Node*> Draft::refine(const Patch& patch) {
  const Node* successor = patch.subject->next();
  graph_.remove(*patch.subject);
  for (const auto& [value, tensor] : patch.initializers) {
    if (has_fixed_reader(*value)) {
      add_node({.op = "Constant", .attributes = {{"value", tensor}}}, {}, std::array{value}, successor);
    } else {
      graph_.set_initializer(*value, tensor);
    }
  }
  std::vector<const Node*> added = add(patch, successor, places_[patch.subject]);
  for (const auto [from, to] : patch.redirects) {
    if (!has_fixed_reader(*from)) {
      move_readers(model_, *from, *to);
    } else if (can_hand_over(*to, *from)) {
      hand_over(model_, *to, *from);
    } else {
      add_node({.op = "Identity"}, std::array{to}, std::array{from}, successor);
    }
  }
  remove_unread();
  std::erase_if(added, [](const Node* node) { return node->is_removed(); });
  return added;
}

void Draft::remove_unread() {
  const std::vector<const Node*> all = nodes();
  for (const Node* node : std::views::reverse(all)) {
    if (std::ranges::none_of(node->outputs(), is_read)) graph_.remove(*node);
  }
}

Patch Draft::to_patch() const {
  Patch patch = patch_;
  patch.values.clear();
  patch.nodes.clear();
  absl::flat_hash_map<const Value*, Operand> operands;
  for (const auto& [value, stand_in] : stand_ins_) operands[stand_in] = value;
  const auto operands_for = [&](ValueList values) {
    Operands list;
    for (const Value* value : values) {
      if (!value || &value->graph() != &graph_) {
        list.emplace_back(value);
        continue;
      }
      const auto [entry, is_new] = operands.try_emplace(value);
      if (is_new) {
        entry->second.fresh = patch.values.size();
        const auto stated = stated_types_.find(value);
        patch.values.push_back({std::string(value->name()), value->initializer(),
                                stated == stated_types_.end() ? std::nullopt : stated->second});
      }
      list.push_back(entry->second);
    }
    return list;
  };
  for (const Node& node : graph_.nodes()) {
    const Node* place = places_.contains(&node) ? places_.at(&node) : nullptr;
    const Node* last = place ? place : patch_.subject;
    patch.nodes.push_back({.op = node.op().name,
                           .inputs = operands_for(node.inputs()),
                           .outputs = operands_for(node.outputs()),
                           .attributes = node.attributes(),
                           .domain = node.op().domain,
                           .replaces = node.next() ? nullptr : last,
                           .place = place});
  }
  return patch;
}

}  // namespace onnx_rewrite
