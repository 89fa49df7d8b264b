// Compares the values inside two models. Where some differ, each region of the candidate is run again from
// the original's values, so that a difference shows where it is made, and not where it is handed on or
// amplified.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "verify/candidate.h"

namespace onnx_rewrite {

struct InnerDifference {
  const Value* value = nullptr;  ///< The original's.
  size_t trial = 0;
  std::string fault;
  bool is_wrong = false;  ///< Else the name may mean something else in the candidate.
};

class InnerCheck {
 public:
  explicit InnerCheck(Candidate& candidate);

  /// The first value that differs by more than rounding explains. Throws `RuntimeFailure`.
  std::optional<InnerDifference> run();

  /// Of the values that were compared, those that say something about the model.
  size_t telling_count() const { return telling_.size(); }

  /// Why the regions could not be run by themselves, if so. No step is then known to be right.
  const std::string& failure() const { return failure_; }

  /// False if those all lie before the rewritten nodes, or beside them.
  bool has_seen_a_rewrite() const;

  /// For each of the trials in which a step came out otherwise from operands that agree: the outputs that the
  /// candidate gives when it goes on from the original's steps. Call `run` first.
  std::map<size_t, std::vector<RunValue>> run_past_steps(const std::set<size_t>& trials, Optimizer optimizer);

 private:
  struct Pair {
    const InnerValue* inner;
    const Value* own;
    ElementType type;  ///< Of `own`.
    Bound bound;
    bool is_rewritten = false;
  };
  using Pairs = std::vector<const Pair*>;

  struct Suspect {
    const Pair* pair;
    size_t trial;
    RunValue actual;
    std::string fault;
  };

  std::optional<InnerDifference> find_other_constant() const;
  std::vector<Suspect> run_freely();
  std::vector<Suspect> run_by_region(const std::set<size_t>& trials);
  Rounding rounding_of(const Pair& pair) const;
  void excuse_sensitive(std::vector<Suspect>& suspects, Rounding rounding) const;
  bool is_wrong(const Suspect& suspect, std::span<const Suspect> suspects) const;

  Pairs usable_pairs() const;
  static ProbePlan plan_for(const Pairs& probed, const Pairs& replaced);
  static Feeds feeds_for(const Pairs& replaced, size_t trial);
  static Suspect examine(const Pair& pair, size_t trial, RunValue actual);

  Candidate& candidate_;
  std::vector<Pair> pairs_;
  std::set<const Pair*> misshapen_;  // Their names mean something else in the candidate.
  std::set<const InnerValue*> telling_;
  std::map<size_t, std::set<const Value*>> differing_;  // By trial, in the free run.
  std::string failure_;
};

}  // namespace onnx_rewrite
