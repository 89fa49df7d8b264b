#include "passes/optimize/fold_constants/plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/walk.h"
#include "passes/optimize/fold_constants/eligibility.h"
#include "passes/optimize/fold_constants/explore.h"
#include "passes/optimize/fold_constants/growth.h"

namespace onnx_rewrite::fold {
namespace {

std::vector<const Node*> all_seeds(const Model& model) {
  std::vector<const Node*> seeds;
  for_each_node(model, [&](const Node& node) {
    if (has_constant_inputs(node)) seeds.push_back(&node);
  });
  return seeds;
}

/// Whether the shapes further down may depend on one of its values.
bool may_tell_sizes(const ConstantGraph& graph) {
  const auto takes_floats_as_sizes = [](const Use& use) {
    return use.node && use.node->is_one_of({"Resize", "Upsample", "Range"});
  };
  return std::ranges::any_of(graph.values, [&](const auto& entry) {
    const auto& [value, known] = entry;
    return known.step &&
           (!is_floating(known.facts.type) || std::ranges::any_of(value->uses(), takes_floats_as_sizes));
  });
}

}  // namespace

void Plan::cover(const Node& node) {
  if (covered_.contains(&node)) return;
  if (covered_.empty()) {
    constexpr uint64_t kScratchBytes = uint64_t{16} << 20;
    constexpr uint64_t kLargestLimit = uint64_t{1} << 60;
    const Room room{.spare = std::min(budget_.limit(), kLargestLimit) + kScratchBytes, .factor = 4};
    ConstantGraph graph = explore(all_seeds(node.graph().model()), room, evaluator_);
    settle(graph);
    return;
  }
  // Its inputs became constant during this sweep, so it can wait for the next one's batch. Only sizes that
  // pass through floats cannot: a model may have more of them in a row than there are sweeps.
  constexpr uint64_t kSizeListBytes = 1024;
  if (late_plans_left_ == 0) return;
  ConstantGraph graph = explore(std::array{&node}, {.spare = kSizeListBytes}, evaluator_);
  if (!may_tell_sizes(graph)) return;
  --late_plans_left_;
  settle(graph);
}

void Plan::settle(ConstantGraph& graph) {
  Verdict verdict;
  // A step on which the runtime fails changes what is read, and so the verdict.
  size_t known_refusals = 0;
  do {
    known_refusals = graph.refusals.size();
    verdict = judge_growth(graph, budget_);
    std::vector<const Value*> wanted;
    for (const Node* node : verdict.replaced)
      std::ranges::copy_if(node->outputs(), std::back_inserter(wanted), is_read);
    evaluator_.evaluate(graph, wanted);
  } while (graph.refusals.size() > known_refusals);
  budget_.spend(verdict.added_bytes);

  for (const Node* node : verdict.replaced) {
    Results results;
    for (const Value* output : node->outputs())
      results.push_back(is_read(output) ? graph.values.at(output).facts.constant : nullptr);
    outcomes_.insert_or_assign(node, std::move(results));
  }
  covered_.insert(graph.steps.begin(), graph.steps.end());
  graph.refusals.merge(verdict.refusals);
  for (auto& [node, refusal] : graph.refusals) {
    covered_.insert(node);
    outcomes_.emplace(node, std::move(refusal));
  }
}

const OrRefusal<Results>* Plan::outcome_of(const Node& node) const {
  const auto found = outcomes_.find(&node);
  return found == outcomes_.end() ? nullptr : &found->second;
}

}  // namespace onnx_rewrite::fold
