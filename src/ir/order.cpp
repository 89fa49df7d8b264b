#include "ir/order.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "fail.h"
#include "ir/model.h"

namespace onnx_rewrite {
namespace {

bool is_nested_in(const Graph& graph, const Node& node) {
  for (const Graph* scope = &graph; scope; scope = scope->parent()) {
    if (scope->owner() == &node) return true;
  }
  return false;
}

const Node* local_producer(const Value* value, const Node& reader) {
  return value && &value->graph() == &reader.graph() ? value->producer() : nullptr;
}

bool is_in_order(const Node& node) {
  const auto comes_earlier = [&](const Value* value) {
    const Node* producer = local_producer(value, node);
    return !producer || producer->position() < node.position();
  };
  return std::ranges::all_of(node.inputs(), comes_earlier) &&
         std::ranges::all_of(captured_values(node), comes_earlier);
}

/// A node on the depth-first path, with the values whose producers it still waits for, last first.
struct Pending {
  explicit Pending(const Node& waiting) : node(&waiting), reads(captured_values(waiting)) {
    reads.insert(reads.end(), waiting.inputs().rbegin(), waiting.inputs().rend());
  }

  const Node* node;
  std::vector<const Value*> reads;
};

std::vector<const Node*> sorted_nodes(const Graph& graph) {
  std::vector<const Node*> sorted;
  absl::flat_hash_map<const Node*, bool> is_placed;  // False while the node is on the path.
  std::vector<Pending> path;
  const auto enter = [&](const Node& node) {
    const auto [state, is_new] = is_placed.try_emplace(&node, false);
    if (is_new) {
      path.emplace_back(node);
    } else if (!state->second) {
      fail_invalid("its graph has a cycle through the {} node '{}'", node.op().name, node.label());
    }
  };
  for (const Node& start : graph.nodes()) {
    for (enter(start); !path.empty();) {
      Pending& top = path.back();
      if (top.reads.empty()) {
        is_placed[top.node] = true;
        sorted.push_back(top.node);
        path.pop_back();
        continue;
      }
      const Node* producer = local_producer(top.reads.back(), *top.node);
      top.reads.pop_back();
      if (producer) enter(*producer);
    }
  }
  return sorted;
}

}  // namespace

std::vector<const Value*> captured_values(const Node& node) {
  std::vector<const Value*> captured;
  const auto note = [&](const Value* value) {
    if (value && !is_nested_in(value->graph(), node)) captured.push_back(value);
  };
  for (const Graph* subgraph : node.subgraphs()) {
    for_each_graph(*subgraph, [&](const Graph& graph) {
      for (const Node& inner : graph.nodes()) std::ranges::for_each(inner.inputs(), note);
      for (const Declaration& output : graph.outputs()) note(output.value);
    });
  }
  return captured;
}

bool comes_before(const Node* a, const Node* b) {
  if (a->position() != b->position()) return a->position() < b->position();
  for (const Node* next = a->next(); next && next->position() == a->position(); next = next->next()) {
    if (next == b) return true;
  }
  return false;
}

bool sort_topologically(Graph& graph) {
  if (std::ranges::all_of(graph.nodes(), is_in_order)) return false;
  const std::vector<const Node*> sorted = sorted_nodes(graph);
  const bool moves =
      !std::ranges::equal(sorted, graph.nodes(), {}, {}, [](const Node& node) { return &node; });
  for (const Node* node : sorted) graph.move(*node, nullptr);
  return moves;
}

}  // namespace onnx_rewrite
