#include "rewrite/orphans.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "analysis/effects.h"

namespace onnx_rewrite {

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
