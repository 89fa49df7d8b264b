#include "rewrite/apply/redirect.h"

#include <algorithm>
#include <vector>

namespace onnx_rewrite {

bool has_fixed_reader(const Value& value) {
  return std::ranges::any_of(value.uses(), [](const Use& use) { return !use.node; });
}

void move_readers(Model& model, const Value& from, const Value& to) {
  const std::vector<Use> uses(from.uses().begin(), from.uses().end());
  for (const Use& use : uses) {
    if (use.node) model.edit(use.node->graph()).set_input(*use.node, use.index, to);
  }
}

bool can_hand_over(const Value& value, const Value& replacement) {
  return &value.graph() == &replacement.graph() && value.producer() && !has_fixed_reader(value);
}

void hand_over(Model& model, const Value& value, const Value& replacement) {
  Graph& graph = model.edit(value.graph());
  graph.replace_output(value, replacement);
  move_readers(model, value, replacement);
  graph.remove(value);
}

}  // namespace onnx_rewrite
