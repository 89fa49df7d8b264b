#include "verify/inside/walks.h"

#include <utility>
#include <vector>

namespace onnx_rewrite {
namespace {

/// Some changes to its operand leave its result as it is, whatever the input.
bool can_ignore_changes(const Node& node) {
  return node.op().name.ends_with("Normalization") ||
         node.is_one_of({"ArgMax", "ArgMin", "Clip", "Div", "Gather", "Hardmax", "LogSoftmax", "Max", "Min",
                         "Relu", "Slice", "Softmax", "Sub", "TopK", "Where"});
}

/// Those of the node, or of the one in the main graph that holds it.
ValueList outputs_in_main_graph(const Node& node) {
  return node.graph().owner() ? outputs_in_main_graph(*node.graph().owner()) : node.outputs();
}

/// Adds the first compared values on each way from `pending` on. `next` appends a value's neighbours.
std::set<const Value*> nearest(std::vector<const Value*> pending, const std::set<const Value*>& compared,
                               auto next) {
  std::set<const Value*> seen{nullptr};
  std::set<const Value*> found;
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    if (compared.contains(value)) {
      found.insert(value);
    } else {
      next(*value, pending);
    }
  }
  return found;
}

void append(ValueList values, std::vector<const Value*>& list) {
  list.insert(list.end(), values.begin(), values.end());
}

}  // namespace

StepBorders find_step_borders(const Model& model, const Paths& paths,
                              const std::set<const Value*>& compared) {
  std::vector<const Value*> operands;
  std::vector<const Value*> results;
  for (const Node& node : model.graph().nodes()) {
    if (!is_step(node) || !node.output(0) || !paths.of(*node.output(0)).carries_data) continue;
    append(node.inputs(), operands);
    append(node.outputs(), results);
  }
  const auto backwards = [](const Value& value, std::vector<const Value*>& pending) {
    if (value.producer()) append(value.producer()->inputs(), pending);
  };
  const auto forwards = [](const Value& value, std::vector<const Value*>& pending) {
    for (const Use& use : value.uses()) {
      if (use.node && !use.node->is_one_of({"Shape", "Size"}))
        append(outputs_in_main_graph(*use.node), pending);
    }
  };
  return {nearest(std::move(operands), compared, backwards), nearest(std::move(results), compared, forwards)};
}

bool is_made_good(const Value& value, const Standings& standings) {
  using Way = std::pair<const Value*, bool>;  // With whether a node since the last difference can ignore it.
  std::vector<Way> pending{{&value, false}};
  std::set<Way> seen;
  bool is_ignored_everywhere = true;
  while (!pending.empty()) {
    auto [reached, is_ignored] = pending.back();
    pending.pop_back();
    if (!reached || !seen.emplace(reached, is_ignored).second) continue;
    if (const auto standing = standings.find(reached); standing != standings.end()) {
      if (standing->second == Standing::kMakesUp) return true;
      if (standing->second == Standing::kAgrees) {
        is_ignored_everywhere &= is_ignored;
        continue;
      }
      is_ignored = false;
    }
    is_ignored_everywhere &= !reached->is_graph_output();
    for (const Use& use : reached->uses()) {
      if (!use.node || use.node->is_one_of({"Shape", "Size"})) continue;
      for (const Value* result : outputs_in_main_graph(*use.node))
        pending.emplace_back(result, is_ignored || can_ignore_changes(*use.node));
    }
  }
  return is_ignored_everywhere;
}

}  // namespace onnx_rewrite
