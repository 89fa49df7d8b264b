#include "passes/optimize/fold_constants/forced_conditions.h"

#include "analysis/operators/axes.h"
#include "analysis/shapes/branches.h"
#include "analysis/walk.h"
#include "ir/graph.h"

namespace onnx_rewrite::fold {
namespace {

constexpr int kMostSteps = 8;

/// Exporters give each If its own Cast of the condition.
const Value* condition_of(const Node& node) {
  const Node* cast = producer_if(node.input(0), "Cast");
  const bool is_to_bool =
      cast && cast->attribute_or<int64_t>("to", 0) == static_cast<int64_t>(ElementType::kBool);
  return (is_to_bool ? cast : &node)->input(0);
}

/// Notes that `value` has to have rank 3, and what follows for the If that it comes from.
void require_rank_three(const Value* value, const Graph& graph, ShapeAnalysis& shapes,
                        std::unordered_map<const Value*, bool>& conditions) {
  int64_t rank = 3;
  for (int step = 0; step < kMostSteps && value && value->producer() && &value->graph() == &graph; ++step) {
    const Node& source = *value->producer();
    if (source.is("If")) {
      const size_t index = output_index(*value);
      const auto fails = [&](bool condition) {
        const Graph* branch = branch_for(source, condition);
        return branch && shapes.rank(*branch->outputs()[index].value).value_or(rank) != rank;
      };
      if (fails(true) != fails(false)) conditions.emplace(condition_of(source), fails(false));
      return;
    }
    const auto axes = source.is("Unsqueeze") ? constant_axes(source) : std::nullopt;
    if (!axes && !source.is_one_of({"Identity", "Transpose"})) return;
    rank -= axes ? std::ssize(*axes) : 0;
    value = source.input(0);
  }
}

}  // namespace

const Graph* ForcedConditions::forced_branch(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("If")) return nullptr;
  const Graph& graph = node.graph();
  const auto [entry, is_new] = by_graph_.try_emplace(&graph);
  Conditions& conditions = entry->second;
  for (const Node& layer : is_new ? graph.nodes() : NodeRange(nullptr)) {
    if (!layer.is_one_of({"LSTM", "GRU", "RNN"})) continue;
    // X, initial_h and initial_c.
    for (const size_t index : {0, 5, 6}) require_rank_three(layer.input(index), graph, shapes, conditions);
  }
  const auto found = conditions.find(condition_of(node));
  return found == conditions.end() ? nullptr : branch_for(node, found->second);
}

}  // namespace onnx_rewrite::fold
