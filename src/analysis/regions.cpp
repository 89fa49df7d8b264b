#include "analysis/regions.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "ir/order.h"

namespace onnx_rewrite {

std::vector<const Node*> region_around(const Node& start, const std::function<bool(const Value&)>& connects,
                                       const std::function<bool(const Node&)>& belongs) {
  std::vector region{&start};
  absl::flat_hash_set<const Node*> seen_nodes{&start};
  absl::flat_hash_set<const Value*> seen_values{nullptr};
  const auto add = [&](const Node* node) {
    if (node && &node->graph() == &start.graph() && seen_nodes.insert(node).second &&
        (!belongs || belongs(*node)))
      region.push_back(node);
  };
  const auto follow = [&](const Value* value) {
    if (!seen_values.insert(value).second || !connects(*value)) return;
    add(value->producer());
    for (const Use& use : value->uses()) add(use.node);
  };
  for (size_t next = 0; next < region.size();) {
    const Node& node = *region[next++];
    std::ranges::for_each(node.inputs(), follow);
    std::ranges::for_each(node.outputs(), follow);
  }
  std::ranges::sort(region, comes_before);
  return region;
}

bool leaves_its_graph(const Value& value) {
  return std::ranges::any_of(
      value.uses(), [&](const Use& use) { return !use.node || &use.node->graph() != &value.graph(); });
}

}  // namespace onnx_rewrite
