#include "rewrite/apply/applier.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/effects.h"
#include "ir/order.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/apply/redirect.h"

namespace onnx_rewrite {
namespace {

const Node* first_node(const Graph& graph) { return graph.nodes().begin().node; }

/// The node that now stands where a removed one stood. Null at the end of the graph.
const Node* successor_of(const Node& removed) { return (++NodeRange::Iterator{&removed}).node; }

const Node& place_of(const NewNode& node, const Patch& patch) {
  if (node.replaces) return *node.replaces;
  return node.place ? *node.place : *patch.subject;
}

/// Index lists and sizes repeat all over a model. Weights do not, and keep their own names.
bool is_worth_sharing(const Tensor& tensor) {
  constexpr uint64_t kLargestShared = 1024;
  return is_integer(tensor.type) && tensor.byte_size() <= kLargestShared;
}

const Graph* outermost_around(const Graph* graph) {
  return graph->parent() ? outermost_around(graph->parent()) : graph;
}

bool is_within(const Graph& graph, const Graph& outer) {
  return &graph == &outer || (graph.parent() && is_within(*graph.parent(), outer));
}

/// A rewrite may read a Constant node that the graph defines further down.
void hoist_late_constants(Graph& graph, const Node& reader) {
  for (const Value* input : reader.inputs()) {
    const Node* producer = input ? input->producer() : nullptr;
    if (producer && producer->is("Constant") && &producer->graph() == &graph &&
        producer->position() >= reader.position()) {
      graph.move(*producer, first_node(graph));
    }
  }
}

bool stays_as_input(const Value& value, const Patch& patch) {
  const bool is_replaced_weight = patch.replaces_weights && value.initializer() && !is_overridable(value);
  return value.is_graph_input() && !value.is_added_input() && !is_replaced_weight;
}

bool is_dead(const Node& node) {
  return std::ranges::none_of(node.outputs(), is_read) && is_free_of_effects(node);
}

/// Adds what the node read to `suspects`.
void remove_node(Graph& graph, const Node& node, std::vector<const Value*>& suspects) {
  const std::vector<const Value*> captured = captured_values(node);
  suspects.insert(suspects.end(), node.inputs().begin(), node.inputs().end());
  suspects.insert(suspects.end(), captured.begin(), captured.end());
  graph.remove(node);
}

}  // namespace

NameAllocator& Applier::names() { return names_ ? *names_ : names_.emplace(model_); }

std::vector<const Node*> Applier::apply(const Patch& patch) {
  Graph& graph = model_.edit(patch.subject->graph());
  // Before the removals, while every name is still in the graph for the allocator to see.
  if (!patch.nodes.empty() || !patch.redirects.empty()) names();
  std::vector<const Value*> fresh_values;
  fresh_values.reserve(patch.values.size());
  for (const NewValue& value : patch.values) fresh_values.push_back(&add_value(graph, value));

  if (patch.unwrapped) unwrap(*patch.unwrapped);

  std::vector<const Value*> suspects = fresh_values;
  for (const Node* node : patch.removed) {
    remove_node(graph, *node, suspects);
  }
  for (const auto& [value, tensor] : patch.initializers) set_initializer(graph, *value, tensor);
  std::vector<const Node*> added;
  added.reserve(patch.nodes.size());
  for (const NewNode& node : patch.nodes) added.push_back(&add_node(patch, node, fresh_values));
  // Only now, since a Constant may be what marks the place of a removed node.
  for (const Node* node : added) hoist_late_constants(graph, *node);
  redirect_all(patch);
  for (const Redirect& redirect : patch.redirects) suspects.push_back(redirect.to);
  for (const Node* node : patch.removed) {
    for (const Value* output : node->outputs()) {
      if (output && !output->producer() && !output->initializer()) graph.remove(*output);
    }
  }
  remove_orphans(patch, std::move(suspects));
  return added;
}

const Value& Applier::add_value(Graph& graph, const NewValue& value) {
  if (!value.constant) {
    const Value& added = graph.add_value(names().value_name(value.name_hint));
    if (value.stated_type && !graph.function())
      graph.add_value_info({.value = &added, .type = value.stated_type});
    return added;
  }
  const Tensor& tensor = *value.constant;
  Graph& home = model_.edit(*home_of_constant(graph, tensor.type));
  if (!is_worth_sharing(tensor)) return add_weight(home, value);
  const Value*& shared = shared_constants_[{&home, tensor.type, tensor.dims, tensor.bytes->read_all()}];
  if (!shared || shared->is_removed()) shared = &add_constant(home, value);
  return *shared;
}

/// A weight that several patches make from the very same bytes is stored once.
const Value& Applier::add_weight(Graph& graph, const NewValue& value) {
  const Tensor& tensor = *value.constant;
  Graph& outermost = model_.edit(*outermost_around(&graph));
  const Value*& shared = shared_weights_[{&outermost, tensor.type, tensor.dims, tensor.bytes.get()}];
  const TensorPtr held = shared && !shared->graph().is_removed() ? constant_of(shared) : nullptr;
  if (!held || !held->bytes || held->bytes != tensor.bytes) return *(shared = &add_constant(graph, value));
  if (is_within(graph, shared->graph())) return *shared;
  // Another branch holds it, so it moves to where both see it.
  const Value& former = *std::exchange(shared, &add_constant(outermost, value));
  move_readers(model_, former, *shared);
  remove_orphans({}, {&former});
  return *shared;
}

const Value& Applier::add_constant(Graph& graph, const NewValue& value) {
  const Value& added = graph.add_value(names().value_name(value.name_hint));
  if (can_have_initializers(graph)) {
    set_initializer(graph, added, value.constant);
  } else {
    add_constant_node(graph, added, {"value", value.constant});
  }
  return added;
}

void Applier::add_constant_node(Graph& graph, const Value& value, Attribute content) {
  const Value* output = &value;
  const Node& node =
      graph.add_node(model_.intern_operator("", "Constant"), {}, {}, {&output, 1}, first_node(graph));
  graph.connect(node, {}, {std::move(content)});
}

void Applier::set_initializer(Graph& graph, const Value& value, TensorPtr tensor) {
  graph.set_initializer(value, std::move(tensor));
  if (model_.lists_initializers_as_inputs()) graph.list_as_input(value);
}

const Node& Applier::add_node(const Patch& patch, const NewNode& node, ValueList fresh_values) {
  const auto resolve = [&](const Operands& operands) {
    std::vector<const Value*> values;
    values.reserve(operands.size());
    for (const Operand& operand : operands)
      values.push_back(operand.fresh ? fresh_values[*operand.fresh] : operand.existing);
    return values;
  };
  const Node* replaces = node.replaces;
  const std::string_view name =
      replaces ? replaces->name() : names().node_name(fmt::format("{}/{}", patch.subject->label(), node.op));
  Graph& graph = model_.edit(patch.subject->graph());
  const Node& added =
      graph.add_node(model_.intern_operator(node.domain, node.op), name, replaces ? replaces->extras() : "",
                     resolve(node.outputs), successor_of(place_of(node, patch)));
  graph.connect(added, resolve(node.inputs), node.attributes);
  return added;
}

void Applier::unwrap(const Graph& subgraph) {
  rename_repeated(subgraph);
  Graph& graph = model_.edit(*subgraph.parent());
  std::vector<Declaration> stated;
  std::ranges::copy_if(subgraph.value_info(), std::back_inserter(stated), [&](const Declaration& entry) {
    return entry.value && !entry.value->is_removed() && &entry.value->graph() == &subgraph;
  });
  for (const Value* value : subgraph.initializers()) {
    if (!value->is_removed()) adopt_initializer(graph, *value);
  }
  while (const Node* node = first_node(subgraph)) graph.adopt(*node, subgraph.owner());
  if (graph.function()) return;
  for (Declaration& entry : stated) graph.add_value_info(std::move(entry));
}

void Applier::adopt_initializer(Graph& graph, const Value& value) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): adopting the value clears its own.
  const TensorPtr dense = value.initializer();
  const SparseTensorPtr sparse =
      dense ? nullptr : std::make_shared<SparseTensor>(*value.sparse_initializer());
  graph.adopt(value);
  if (!can_have_initializers(graph)) {
    add_constant_node(graph, value, dense ? Attribute{"value", dense} : Attribute{"sparse_value", sparse});
  } else if (dense) {
    set_initializer(graph, value, dense);
  } else {
    graph.set_initializer(value, sparse);
  }
}

/// A name that was unique in its subgraph may not be so in the graph around it.
void Applier::rename_repeated(const Graph& subgraph) {
  if (value_name_counts_.empty()) {
    for_each_graph(model_, [&](const Graph& graph) {
      for_each_value(graph, [&](const Value& value) { ++value_name_counts_[value.name()]; });
      for (const Node& node : graph.nodes()) ++node_name_counts_[node.name()];
    });
    for (const std::string_view name : model_.reserved_names()) ++value_name_counts_[name];
  }
  Graph& graph = model_.edit(subgraph);
  for_each_value(subgraph, [&](const Value& value) {
    if (value_name_counts_[value.name()] > 1) graph.rename(value, names().value_name(value.name()));
  });
  for (const Node& node : subgraph.nodes()) {
    if (!node.name().empty() && node_name_counts_[node.name()] > 1)
      graph.rename(node, names().node_name(node.name()));
  }
}

void Applier::redirect_all(const Patch& patch) {
  std::vector<Redirect> redirects = patch.redirects;
  for (const auto [from, to] : redirects) {
    if (has_fixed_reader(*from) && can_hand_over(*to, *from)) {
      hand_over(model_, *to, *from);
      for (Redirect& other : redirects) other.to = other.to == to ? from : other.to;
      continue;
    }
    move_readers(model_, *from, *to);
    if (!is_read(from)) continue;
    const auto gave_it = [from](const Node* node) { return std::ranges::count(node->outputs(), from) > 0; };
    const Node* place = *std::ranges::find_if(patch.removed, gave_it);
    add_node(patch, {.op = "Identity", .inputs = {to}, .outputs = {from}, .place = place}, {});
  }
}

void Applier::remove_orphans(const Patch& patch, std::vector<const Value*> suspects) {
  while (!suspects.empty()) {
    const Value* value = suspects.back();
    suspects.pop_back();
    if (!value || value->is_removed() || is_read(value)) continue;
    Graph& graph = model_.edit(value->graph());
    const Node* producer = value->producer();
    if (!producer) {
      if (!stays_as_input(*value, patch)) graph.remove(*value);
    } else if (is_dead(*producer)) {
      remove_node(graph, *producer, suspects);
      suspects.insert(suspects.end(), producer->outputs().begin(), producer->outputs().end());
    }
  }
}

std::vector<const Node*> nodes_gone_with(const Patch& patch, size_t plenty, bool (*is_last)(const Node&)) {
  absl::flat_hash_map<const Value*, int64_t> lost_reads;
  for (const NewNode& node : patch.nodes) {
    for (const Operand& input : node.inputs) --lost_reads[input.existing];
  }
  for (const Redirect& redirect : patch.redirects) --lost_reads[redirect.to];
  const auto is_left_unread = [&](const Value* value) {
    return !value || lost_reads[value] == std::ssize(value->uses());
  };
  std::vector<const Node*> gone = patch.removed;
  absl::flat_hash_set<const Node*> is_gone(gone.begin(), gone.end());
  for (size_t i = 0; i < gone.size() && gone.size() < plenty; ++i) {
    if (is_last && is_last(*gone[i])) continue;
    for (const Value* input : gone[i]->inputs()) {
      const Node* producer = input ? input->producer() : nullptr;
      if (!producer || is_gone.contains(producer)) continue;
      ++lost_reads[input];
      if (!is_left_unread(input) || !std::ranges::all_of(producer->outputs(), is_left_unread) ||
          !is_free_of_effects(*producer))
        continue;
      is_gone.insert(producer);
      gone.push_back(producer);
    }
  }
  return gone;
}

}  // namespace onnx_rewrite
