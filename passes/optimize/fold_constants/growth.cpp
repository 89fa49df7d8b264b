#include "passes/optimize/fold_constants/growth.h"

#include <algorithm>

#include "analysis/disjoint_sets.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/apply/redirect.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::fold {
namespace {

constexpr uint64_t kSmallestWeight = 1024;

class Judge {
 public:
  Judge(const ConstantGraph& graph, GrowthBudget& budget)
      : graph_(graph), budget_(budget), goes_(graph.steps.size()), folds_(graph.steps.size()) {}

  Verdict run() {
    for (size_t step = 0; step < size(); ++step)
      goes_[step] = !graph_.refusals.contains(&node(step)) && follows_from_constants(step);
    keep_what_cannot_be_stored();
    join_folds();
    keep_what_adds_too_much();
    keep_what_cannot_be_stored();
    for (size_t step = 0; step < size(); ++step) {
      if (is_replaced(step)) verdict_.replaced.push_back(&node(step));
    }
    return std::move(verdict_);
  }

 private:
  size_t size() const { return graph_.steps.size(); }
  const Node& node(size_t step) const { return *graph_.steps[step]; }
  const Known& known(const Value* value) const { return graph_.values.at(value); }

  bool follows_from_constants(size_t step) const {
    return std::ranges::all_of(node(step).inputs(), [&](const Value* input) {
      return !input || !known(input).step || goes_[*known(input).step];
    });
  }

  /// Whether something reads it after the fold.
  bool stays(const Value* value) const {
    return value && std::ranges::any_of(value->uses(), [&](const Use& use) {
             const auto reader = graph_.step_of.find(use.node);
             return reader == graph_.step_of.end() || !goes_[reader->second];
           });
  }

  bool is_replaced(size_t step) const {
    return goes_[step] && std::ranges::any_of(node(step).outputs(), [&](auto value) { return stays(value); });
  }

  void keep_what_cannot_be_stored() {
    for (size_t step = size(); step-- > 0;) {
      if (!is_replaced(step)) continue;
      // Such an Identity is how a graph gives a constant out. Folding it would undo the merging of equal
      // ones.
      if (node(step).is("Identity") && has_fixed_reader(*node(step).output(0))) goes_[step] = false;
      for (const Value* output : node(step).outputs()) {
        if (!is_read(output)) continue;
        if (!known(output).is_sequence() && can_hold(output->graph(), known(output).facts.type)) continue;
        goes_[step] = false;
        verdict_.refusals.emplace(&node(step),
                                  decline("not-storable", "no constant of its graph can have its type"));
      }
    }
  }

  /// A weight joins its readers if it goes with them, as one that is cut into parts does.
  void join_folds() {
    std::unordered_map<const Value*, std::optional<size_t>> first_readers;
    for (size_t step = 0; step < size(); ++step) {
      if (!goes_[step]) continue;
      for (const Value* input : node(step).inputs()) {
        if (!input) continue;
        std::optional<size_t> other = known(input).step;
        if (!other) {
          const auto [entry, is_new] = first_readers.try_emplace(input);
          if (is_new && (known(input).bytes > kSmallestWeight || input->uses().size() == 1) &&
              !stays(input)) {
            entry->second = step;
            freed_.emplace_back(input, step);
          }
          other = entry->second;
        }
        if (other) folds_.join(step, *other);
      }
    }
  }

  /// In the file, where sparse tensors and lists of varints are smaller than in memory.
  uint64_t stored_bytes(const Value* value) const {
    const Known& held = known(value);
    if (held.step) return held.bytes;
    if (value->sparse_initializer() || (value->producer() && value->producer()->attribute("sparse_value")))
      return 0;
    const BytesPtr& payload = held.facts.constant->origin.payload;
    return payload ? std::min(held.bytes, payload->size()) : held.bytes;
  }

  /// By the root of each fold.
  std::vector<double> growth_of_folds() {
    std::vector<double> growth(size());
    for (const auto& [value, step] : freed_)
      growth[folds_.root(step)] -= static_cast<double>(stored_bytes(value));
    for (size_t step = 0; step < size(); ++step) {
      if (!goes_[step]) continue;
      for (const Value* output : node(step).outputs()) {
        if (stays(output)) growth[folds_.root(step)] += static_cast<double>(known(output).bytes);
      }
    }
    return growth;
  }

  /// A fold that is over the limit by itself does not count against the others.
  void keep_what_adds_too_much() {
    const std::vector<double> growth = growth_of_folds();
    const auto negligible = static_cast<double>(budget_.negligible_bytes());
    const auto limit = static_cast<double>(budget_.limit());
    uint64_t total = 0;
    for (const double added : growth)
      total += added > negligible && added <= limit ? static_cast<uint64_t>(added) : 0;
    const bool is_affordable = total == 0 || budget_.allows(node(0), total);
    if (is_affordable) verdict_.added_bytes = total;
    for (size_t step = 0; step < size(); ++step) {
      const double added = growth[folds_.root(step)];
      if (!goes_[step] || added <= std::max(negligible, is_affordable ? limit : 0)) continue;
      const bool is_first = follows_from_constants(step);
      goes_[step] = is_first && costs_nothing(node(step));
      if (is_first && !goes_[step]) verdict_.refusals.emplace(&node(step), too_large(added, budget_));
    }
  }

  bool costs_nothing(const Node& step) const {
    uint64_t added = 0;
    for (const Value* output : step.outputs()) added += is_read(output) ? known(output).bytes : 0;
    uint64_t freed = 0;
    for (const Value* input : step.inputs())
      freed += input && input->uses().size() == 1 ? stored_bytes(input) : 0;
    return added <= std::max(freed, budget_.negligible_bytes());
  }

  const ConstantGraph& graph_;
  GrowthBudget& budget_;
  std::vector<bool> goes_;
  DisjointSets folds_;
  std::vector<std::pair<const Value*, size_t>> freed_;  // Each constant that goes, and a step that reads it.
  Verdict verdict_;
};

}  // namespace

Verdict judge_growth(const ConstantGraph& graph, GrowthBudget& budget) { return Judge(graph, budget).run(); }

}  // namespace onnx_rewrite::fold
