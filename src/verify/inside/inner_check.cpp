#include "verify/inside/inner_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <unordered_map>

#include "analysis/constants/constants.h"
#include "verify/inside/walks.h"

namespace onnx_rewrite {
namespace {

/// Of any size, but of the rank that it had in every trial.
StatedType type_to_feed(const InnerValue& inner, ElementType element) {
  std::set<size_t> ranks;
  for (const TensorPtr& content : inner.contents) {
    if (content) ranks.insert(content->dims.size());
  }
  return {element, ranks.size() == 1 ? std::optional(std::vector<StatedDim>(*ranks.begin())) : std::nullopt};
}

/// `operand + amount`.
struct Shift {
  std::string_view operand;
  double amount;
};

std::optional<Shift> shift_of(const Value& value) {
  const Node* node = value.producer();
  if (!node || !node->is_one_of({"Add", "Sub"}) || !node->input(0) || !node->input(1)) return std::nullopt;
  const size_t data = node->is("Add") && constant_of(node->input(0)) ? 1 : 0;
  const std::optional<double> number = constant_number(node->input(1 - data));
  if (!number || constant_of(node->input(data))) return std::nullopt;
  return Shift{node->input(data)->name(), node->is("Add") ? *number : -*number};
}

/// A wrong epsilon drowns in the rounding of usual data, and shows on small data only. So it is read, not
/// run.
std::optional<std::string> find_other_shift(const Value& original, const Value& own) {
  constexpr double kRoundingOfConstants = 1e-6;
  const std::optional<Shift> wanted = shift_of(original);
  const std::optional<Shift> actual = shift_of(own);
  if (!wanted || !actual || wanted->operand != actual->operand) return std::nullopt;
  const bool differs =
      std::abs(actual->amount - wanted->amount) > kRoundingOfConstants * std::abs(wanted->amount);
  if (!differs) return std::nullopt;
  return fmt::format("adds {:.7g} to '{}' in place of {:.7g}", actual->amount, wanted->operand,
                     wanted->amount);
}

}  // namespace

InnerCheck::InnerCheck(Candidate& candidate) : candidate_(candidate) {
  // Float16 is off by about a thousandth in each node, and a cosine of 0.99 would hide much more.
  constexpr double kLeastCosineInFloat16 = 0.9999;
  const Original& original = candidate.original;
  if (original.inner_values().empty()) return;
  std::unordered_map<const Value*, const InnerValue*> kept;
  for (const InnerValue& inner : original.inner_values()) kept[inner.value] = &inner;
  const Promise& promise = candidate.promise;
  const bool keeps_masks = promise.fidelity != Fidelity::kLossy && promise.values == Promise::Values::kKept;
  for (const SharedValue& shared :
       find_shared_values(original.model(), original.paths(), candidate.runner.model(), original.edits())) {
    const auto inner = kept.find(shared.original);
    if (inner == kept.end() || (inner->second->holds_mask && !keeps_masks)) continue;
    Bound bound = candidate.bound_for(*shared.original, *shared.candidate, Fidelity::kRounding);
    if (promise.values != Promise::Values::kAltered) bound.least_cosine = kLeastCosineInFloat16;
    const bool is_whole = !is_floating(inner->second->type) ||
                          shared.original->producer()->is_one_of({"Ceil", "Floor", "Round", "Sign"});
    if (is_whole && promise.values != Promise::Values::kAltered && !bound.is_custom())
      bound.atol = bound.rtol = 0;
    pairs_.push_back({inner->second, shared.candidate, shared.type, bound, shared.is_rewritten});
  }
}

std::optional<InnerDifference> InnerCheck::run() {
  if (pairs_.empty()) return std::nullopt;
  if (auto difference = find_other_constant()) return difference;
  const std::vector<Suspect> first_of_trials = run_freely();
  std::set<size_t> trials;
  for (const Suspect& suspect : first_of_trials) trials.insert(suspect.trial);
  if (trials.empty()) return std::nullopt;
  const auto difference_of = [](const Suspect& suspect, bool wrong) {
    return InnerDifference{suspect.pair->inner->value, suspect.trial, suspect.fault, wrong};
  };
  std::vector<Suspect> suspects;
  try {
    suspects = run_by_region(trials);
    excuse_sensitive(suspects, Rounding::kFloat16);
    excuse_sensitive(suspects, Rounding::kOwn);
  } catch (const RuntimeFailure& failure) {
    failure_ = failure.what();
    return difference_of(first_of_trials.front(), false);
  }
  std::ranges::stable_sort(suspects, {}, &Suspect::pair);
  for (const Suspect& suspect : suspects) {
    if (is_wrong(suspect, suspects)) return difference_of(suspect, true);
  }
  if (!misshapen_.empty()) return difference_of(first_of_trials.front(), false);
  const auto differs_freely = [&](const Suspect& suspect) {
    return differing_.at(suspect.trial).contains(suspect.pair->inner->value);
  };
  const auto first = std::ranges::find_if(suspects, differs_freely);
  return first == suspects.end() ? std::nullopt : std::optional(difference_of(*first, false));
}

std::optional<InnerDifference> InnerCheck::find_other_constant() const {
  const Promise& promise = candidate_.promise;
  if (promise.values != Promise::Values::kKept || promise.fidelity == Fidelity::kLossy ||
      !candidate_.original.edits().new_names.empty())
    return std::nullopt;
  for (const Pair& pair : pairs_) {
    const auto fault =
        is_floating(pair.type) ? find_other_shift(*pair.inner->value, *pair.own) : std::nullopt;
    if (fault) return InnerDifference{pair.inner->value, candidate_.trials().front(), *fault, true};
  }
  return std::nullopt;
}

/// Returns the first difference of each trial that has one.
std::vector<InnerCheck::Suspect> InnerCheck::run_freely() {
  const Pairs pairs = usable_pairs();
  IsolatedSession session = candidate_.runner.open(
      with_probes(candidate_.runner.model(), plan_for(pairs, {})), ", for its inner values");
  const bool overflows =
      std::ranges::any_of(pairs, [](const Pair* pair) { return pair->inner->overflows_far_out; });
  std::vector<Suspect> firsts;
  for (const size_t trial : candidate_.trials()) {
    if (!pairs.front()->inner->contents[trial] || (overflows && !candidate_.is_fair(trial))) continue;
    const std::vector<RunValue> probes = candidate_.run(session, trial).probes;
    std::set<const Value*>& differing = differing_[trial];
    for (size_t i = 0; i < pairs.size(); ++i) {
      const InnerValue& inner = *pairs[i]->inner;
      Suspect suspect = examine(*pairs[i], trial, probes[i]);
      if (inner.is_telling) telling_.insert(&inner);
      if (suspect.fault.empty()) continue;
      const bool may_be_other_value = candidate_.promise.values != Promise::Values::kKept;
      if (may_be_other_value && suspect.actual.tensor->dims != inner.contents[trial]->dims)
        misshapen_.insert(pairs[i]);
      if (differing.empty()) firsts.push_back(std::move(suspect));
      differing.insert(inner.value);
    }
  }
  return firsts;
}

std::vector<InnerCheck::Suspect> InnerCheck::run_by_region(const std::set<size_t>& trials) {
  const Pairs pairs = usable_pairs();
  IsolatedSession session = candidate_.runner.open(
      with_probes(candidate_.runner.model(), plan_for(pairs, pairs)), " region by region");
  std::vector<Suspect> suspects;
  for (const size_t trial : trials) {
    const std::vector<RunValue> probes = candidate_.run(session, trial, feeds_for(pairs, trial)).probes;
    for (size_t i = 0; i < pairs.size(); ++i) {
      Suspect suspect = examine(*pairs[i], trial, probes[i]);
      if (!suspect.fault.empty()) suspects.push_back(std::move(suspect));
    }
  }
  return suspects;
}

/// A node that reads only fed values, none of them narrowed, has no excuse in float16.
Rounding InnerCheck::rounding_of(const Pair& pair) const {
  const auto is_as_in_original = [&](const Value* operand) {
    const auto fed = std::ranges::find(pairs_, operand, &Pair::own);
    return !operand || (fed != pairs_.end() && fed->type == fed->inner->type) ||
           !candidate_.paths().of(*operand).has_float16;
  };
  const bool is_wide =
      pair.type == pair.inner->type && std::ranges::all_of(pair.own->producer()->inputs(), is_as_in_original);
  return candidate_.promise.fidelity == Fidelity::kLossy && !is_wide ? Rounding::kFloat16 : Rounding::kOwn;
}

/// Runs the same regions of the original with other roundings.
void InnerCheck::excuse_sensitive(std::vector<Suspect>& suspects, Rounding rounding) const {
  const Original& original = candidate_.original;
  std::vector<Pair> originals;
  std::set<const InnerValue*> seen;
  for (const Pair* pair : usable_pairs()) {
    if (seen.insert(pair->inner).second)
      originals.push_back({pair->inner, pair->inner->value, pair->inner->type});
  }
  Pairs replaced;
  for (const Pair& pair : originals) replaced.push_back(&pair);
  for (int sample = 0; sample < kJitterSamples; ++sample) {
    ProbePlan plan = plan_for({}, replaced);
    std::map<const Pair*, size_t> places;
    std::set<size_t> trials;
    for (const Suspect& suspect : suspects) {
      if (rounding_of(*suspect.pair) != rounding) continue;
      trials.insert(suspect.trial);
      if (places.try_emplace(suspect.pair, places.size()).second)
        plan.contents.push_back(suspect.pair->inner->value);
    }
    if (trials.empty()) return;
    IsolatedSession session = original.open_jittered(rounding, sample, plan);
    for (const size_t trial : trials) {
      const std::vector<RunValue> probes =
          original.run(session, original.trials()[trial], feeds_for(replaced, trial)).probes;
      std::erase_if(suspects, [&](const Suspect& suspect) {
        const Pair& pair = *suspect.pair;
        return suspect.trial == trial && places.contains(&pair) &&
               is_within_sensitivity({.tensor = pair.inner->contents[trial]}, suspect.actual,
                                     probes[places.at(&pair)], pair.bound);
      });
    }
  }
}

bool InnerCheck::is_wrong(const Suspect& suspect, std::span<const Suspect> suspects) const {
  const Value& value = *suspect.pair->inner->value;
  const std::set<const Value*>& differing = differing_.at(suspect.trial);
  if (!differing.contains(&value)) return false;
  // A subgraph or a function is a whole model, and no region that is right by itself.
  const bool is_whole_model = !value.producer()->subgraphs().empty() || value.producer()->op().function;
  if (is_whole_model && !candidate_.is_fair(suspect.trial)) return false;
  if (candidate_.promise.values == Promise::Values::kKept) return true;
  if (!candidate_.original.paths().of(value).carries_data) return false;  // Sizes have several spellings.
  Standings standings;
  for (const Pair* pair : usable_pairs()) {
    const InnerValue& inner = *pair->inner;
    if (differing.contains(inner.value)) {
      standings[inner.value] = Standing::kDiffers;
    } else if (inner.is_telling) {
      standings[inner.value] = Standing::kAgrees;
    }
  }
  for (const Suspect& other : suspects) {
    const Value* later = other.pair->inner->value;
    // In any trial, since one that saturates the value hides it.
    if (!differing_.at(other.trial).contains(later) && !differing.contains(later))
      standings[later] = Standing::kMakesUp;
  }
  return !is_made_good(value, standings);
}

std::map<size_t, std::vector<RunValue>> InnerCheck::run_past_steps(const std::set<size_t>& trials,
                                                                   Optimizer optimizer) {
  std::set<const Value*> compared;
  for (const Pair* pair : usable_pairs()) compared.insert(pair->inner->value);
  const StepBorders borders =
      find_step_borders(candidate_.original.model(), candidate_.original.paths(), compared);
  Pairs steps;
  Pairs probed;
  for (const Pair* pair : usable_pairs()) {
    if (borders.after.contains(pair->inner->value)) steps.push_back(pair);
    if (borders.after.contains(pair->inner->value) || borders.before.contains(pair->inner->value))
      probed.push_back(pair);
  }
  std::map<size_t, std::vector<RunValue>> outputs;
  if (steps.empty()) return outputs;
  IsolatedSession session = candidate_.runner.open(
      with_probes(candidate_.runner.model(), plan_for(probed, steps)), " past its steps", optimizer);
  for (const size_t trial : trials) {
    if (!steps.front()->inner->contents[trial]) continue;
    ProbedRun results = candidate_.run(session, trial, feeds_for(steps, trial));
    bool has_jumped = false;
    bool has_cause = optimizer == Optimizer::kOff;  // There, `run` has seen each step on the same operands.
    bool agrees_before = true;
    for (size_t i = 0; i < probed.size(); ++i) {
      Pair pair = *probed[i];
      pair.bound = candidate_.bound_for(*pair.inner->value, *pair.own, Fidelity::kRounding);
      const Suspect seen = examine(pair, trial, results.probes[i]);
      const bool is_same = is_identical({.tensor = pair.inner->contents[trial]}, seen.actual);
      const bool is_step_result = borders.after.contains(pair.inner->value);
      (is_step_result ? has_jumped : has_cause) |= !is_same;
      agrees_before &= is_step_result || seen.fault.empty();
    }
    if (has_jumped && has_cause && agrees_before) outputs[trial] = std::move(results.outputs);
  }
  return outputs;
}

bool InnerCheck::has_seen_a_rewrite() const {
  const auto is_seen = [&](const Pair& pair) {
    return pair.is_rewritten && (telling_.contains(pair.inner) ||
                                 !candidate_.original.paths().of(*pair.inner->value).carries_data);
  };
  return !telling_.empty() &&
         (std::ranges::any_of(pairs_, is_seen) || std::ranges::none_of(pairs_, &Pair::is_rewritten));
}

InnerCheck::Pairs InnerCheck::usable_pairs() const {
  Pairs pairs;
  for (const Pair& pair : pairs_) {
    if (failure_.empty() && !misshapen_.contains(&pair)) pairs.push_back(&pair);
  }
  return pairs;
}

ProbePlan InnerCheck::plan_for(const Pairs& probed, const Pairs& replaced) {
  ProbePlan plan;
  for (const Pair* pair : probed) plan.contents.push_back(pair->own);
  for (const Pair* pair : replaced)
    plan.replaced.push_back({pair->own, type_to_feed(*pair->inner, pair->type)});
  return plan;
}

Feeds InnerCheck::feeds_for(const Pairs& replaced, size_t trial) {
  Feeds feeds;
  for (const Pair* pair : replaced) {
    const TensorPtr& content = pair->inner->contents[trial];
    feeds[std::string(pair->own->name())] = {
        .tensor = content->type == pair->type ? content : retyped(content, pair->type)};
  }
  return feeds;
}

InnerCheck::Suspect InnerCheck::examine(const Pair& pair, size_t trial, RunValue actual) {
  const TensorPtr& expected = pair.inner->contents[trial];
  if (is_narrowed(expected->type, actual.tensor->type))
    actual.tensor = retyped(actual.tensor, expected->type);
  std::string fault = compare({.tensor = expected}, actual, pair.bound).fault;
  return {&pair, trial, std::move(actual), std::move(fault)};
}

}  // namespace onnx_rewrite
