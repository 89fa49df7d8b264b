#include "verify/random_operators.h"

#include <algorithm>
#include <random>
#include <set>

#include "analysis/operators/effects.h"

namespace onnx_rewrite {
namespace {

std::vector<const Node*> random_nodes(const Model& model) {
  std::vector<const Node*> nodes;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (node.output(0) && may_be_random(node)) nodes.push_back(&node);
    }
  });
  return nodes;
}

Attribute seed_attribute(const Node& node, const Seeding& seeding) {
  const std::string_view name = seeding.is_by_name ? node.output(0)->name() : "";
  std::vector<uint32_t> material(name.begin(), name.end());
  material.push_back(static_cast<uint32_t>(seeding.seed));
  std::seed_seq sequence(material.begin(), material.end());
  const auto seed = static_cast<int64_t>(std::mt19937(sequence)() >> 8);  // A float holds 24 bits.
  if (node.is("Dropout")) return {"seed", seed};
  return {"seed", static_cast<float>(seed)};
}

void add_attribute(Model& model, const Node& node, Attribute attribute) {
  const std::vector<const Value*> inputs(node.inputs().begin(), node.inputs().end());
  const std::vector<const Value*> outputs(node.outputs().begin(), node.outputs().end());
  std::vector<Attribute> attributes = node.attributes();
  attributes.push_back(std::move(attribute));
  Graph& graph = model.edit(node.graph());
  const Node* successor = node.next();
  graph.remove(node);
  graph.connect(graph.add_node(node.op(), node.name(), node.extras(), outputs, successor), inputs,
                std::move(attributes));
}

}  // namespace

Seeding choose_seeding(const Model& original, const Model& candidate, uint64_t seed) {
  std::set<std::string_view> names;
  for (const Node* node : random_nodes(original)) {
    if (!node->graph().function()) names.insert(node->output(0)->name());
  }
  const auto is_known = [&](const Node* node) { return names.contains(node->output(0)->name()); };
  return {seed, std::ranges::all_of(random_nodes(candidate), is_known)};
}

bool seed_random_operators(Model& model, const Seeding& seeding) {
  std::vector<const Node*> nodes = random_nodes(model);
  std::erase_if(nodes, [](const Node* node) { return node->attribute("seed") != nullptr; });
  for (const Node* node : nodes) add_attribute(model, *node, seed_attribute(*node, seeding));
  return !nodes.empty();
}

}  // namespace onnx_rewrite
