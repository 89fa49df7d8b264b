#include "passes/user_rules/loop_detector.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/walk.h"
#include "fail.h"

namespace onnx_rewrite {
namespace {

/// A context lasts for one sweep, and so does this.
struct SweepNumber {
  size_t number;
};

size_t count_all_nodes(const Model& model) {
  return count_nodes_if(model, [](const Node&) { return true; });
}

}  // namespace

void LoopDetector::note_proposal(const pattern::TextRule& rule, const Node& subject, Context& context) {
  if (sweeps_ == 0) nodes_at_start_ = count_all_nodes(subject.graph().model());
  // The driver may decline a patch, sweep after sweep. Only one that was applied has lost its subject.
  if (last_.subject && last_.subject->is_removed()) count(last_);
  sweeps_ = context.memory<SweepNumber>(SweepNumber{sweeps_ + 1}).number;
  last_ = {&rule, &subject, sweeps_};
}

void LoopDetector::count(const Proposal& applied) {
  constexpr size_t kMostRounds = 28;  // Below the driver's limit.
  constexpr size_t kMostRewritesPerNode = 4;
  constexpr size_t kSpareRewrites = 2000;
  if (std::exchange(last_busy_sweep_, applied.sweep) != applied.sweep) ++rounds_;
  const auto entry =
      std::ranges::find(last_rounds_, applied.rule, [](const auto& each) { return each.first; });
  (entry == last_rounds_.end() ? last_rounds_.emplace_back() : *entry) = {applied.rule, rounds_};
  if (rounds_ > kMostRounds) fail_unsettled(fmt::format("after {} rounds", kMostRounds));
  if (++rewrites_ > kMostRewritesPerNode * nodes_at_start_ + kSpareRewrites)
    fail_unsettled(fmt::format("after {} rewrites of a model that had {} nodes", rewrites_, nodes_at_start_));
}

void LoopDetector::fail_unsettled(std::string_view symptom) const {
  std::vector<std::string> culprits;
  for (const auto& [rule, round] : last_rounds_) {
    if (2 * round > rounds_)
      culprits.push_back(fmt::format("'{}' ({}:{})", rule->name, rule->file, rule->line));
  }
  fail(ErrorKind::kUsage,
       "the {} {} still {} {}, so nothing was written. If a replacement matches a pattern again, add a "
       "condition that it does not meet. If a pass undoes it, turn that off: --no-fuse keeps an activation "
       "or a norm spelled out",
       culprits.size() == 1 ? "rule" : "rules", fmt::join(culprits, " and "),
       culprits.size() == 1 ? "fires" : "fire", symptom);
}

}  // namespace onnx_rewrite
