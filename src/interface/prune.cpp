#include "interface/prune.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "analysis/functions.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

void remove_with_outputs(Graph& graph, const Node& node) {
  graph.remove(node);
  for (const Value* output : node.outputs()) {
    if (output) graph.remove(*output);
  }
}

}  // namespace

std::vector<const Value*> remove_unread_nodes(Model& model, std::vector<const Value*> suspects) {
  Graph& graph = model.edit(model.graph());
  std::vector<const Value*> sources;
  absl::flat_hash_set<const Value*> seen;
  while (!suspects.empty()) {
    const Value* value = suspects.back();
    suspects.pop_back();
    if (!value || value->is_removed() || is_read(value) || !seen.insert(value).second) continue;
    const Node* node = value->producer();
    if (!node) sources.push_back(value);
    if (!node || std::ranges::any_of(node->outputs(), is_read)) continue;
    std::ranges::copy(node->inputs(), std::back_inserter(suspects));
    std::ranges::copy(captured_values(*node), std::back_inserter(suspects));
    remove_with_outputs(graph, *node);
  }
  return sources;
}

void remove_uncalled_functions(Model& model) {
  const std::set<const Function*> uncalled = uncalled_functions(model);
  model.remove_functions_if([&](const Function& function) { return uncalled.contains(&function); });
}

std::vector<Declaration> present_inputs(const Model& model) {
  std::vector<Declaration> inputs;
  std::ranges::copy_if(model.graph().inputs(), std::back_inserter(inputs),
                       [](const Declaration& input) { return !input.value->is_removed(); });
  return inputs;
}

}  // namespace onnx_rewrite
