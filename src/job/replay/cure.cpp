#include "job/replay/cure.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "fail.h"
#include "job/replay/replay.h"
#include "job/validity.h"
#include "passes/pipeline.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {
namespace {

/// Each culprit costs a bisection, so repeated ones widen to their kind, and then to their rule.
class DenyList {
 public:
  void add(const RewriteStep& culprit, const Refusal& fault) {
    constexpr int kMostOfOneKind = 2;
    constexpr int kMostOfOneRule = 8;
    entries_.emplace(culprit.id, decline(fault.code, "after this rewrite, {}", fault.detail));
    // A region's kind is that of its first node, which says little about the rest.
    if (culprit.pass->phase != Phase::kPrecision && ++culprits_[culprit.kind] >= kMostOfOneKind)
      add_group(culprit.kind, fault);
    if (++culprits_[culprit.rule] >= kMostOfOneRule) add_group(culprit.rule, fault);
  }

  void add_group(const std::string& kind_or_rule, const Refusal& fault) {
    entries_.emplace(kind_or_rule, decline(fault.code, "after rewrites like this one, {}", fault.detail));
  }

  std::optional<Refusal> operator()(const Patch& patch) const {
    for (const std::string& key : {id_of(patch), kind_of(patch), patch.rule}) {
      if (const auto entry = entries_.find(key); entry != entries_.end()) return entry->second;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, Refusal> entries_;
  std::map<std::string, int> culprits_;
};

class Cure {
 public:
  Cure(InputFilePtr input, RewriteRequest request, LoadCheck& check, Refusal fault)
      : input_(std::move(input)), request_(std::move(request)), check_(check), fault_(std::move(fault)) {}

  /// Nothing if there is no cure.
  std::optional<RewrittenModel> run() {
    while (take_next_measure()) {
      RewrittenModel result = rewrite(request_);
      std::optional<Refusal> fault = check_.find_fault(result);
      if (!fault) return annotated(std::move(result));
      fault_ = *std::move(fault);
    }
    return std::nullopt;
  }

  const RewriteRequest& request() const { return request_; }

  [[noreturn]] void give_up() const {
    const std::string advice = blocked_remedy_.empty()
                                   ? ""
                                   : fmt::format("The cure needs {}, which is turned off. ", blocked_remedy_);
    if (!request_.pins.empty()) {
      fail(ErrorKind::kUsage,
           "with these sizes {}. {}Pin other sizes or fewer, or pass --skip-check to write it anyway",
           fault_.detail, advice);
    }
    fail(ErrorKind::kBadResult,
         "nothing was written, since {}. {}Pass --skip-check to write it anyway, and please report it",
         fault_.detail, advice);
  }

 private:
  RewrittenModel rewrite(const RewriteRequest& request) const {
    return load_rewritten(input_, request, request.passes);
  }

  bool take_next_measure() {
    const Replay replay(input_, request_);
    Refusal latest = fault_;
    const std::optional<RewriteStep> culprit = replay.find_culprit([&](const RewrittenModel& partial) {
      const std::optional<Refusal> fault = check_.find_fault(partial);
      if (fault) latest = *fault;
      return fault.has_value();
    });
    if (!culprit) return fix_forward(latest) || drop_a_rule(replay.steps());
    if (culprit->id.empty()) {
      skip_edit(*culprit, latest);
    } else {
      if (culprit->pass->phase == Phase::kPrecision)
        notes_.push_back(
            fmt::format("a whole region stays in float, since otherwise {}. --keep-float may get round that",
                        latest.detail));
      denied_.add(*culprit, latest);
      request_.pass_options.veto = denied_;
    }
    return true;
  }

  void skip_edit(const RewriteStep& edit, const Refusal& fault) {
    request_.pass_options.skipped_rules.insert(edit.rule);
    skipped_edits_.emplace_back(edit.pass, Remark{.node = "model",
                                                  .op = "model",
                                                  .code = fault.code,
                                                  .detail = "after this rewrite, " + fault.detail,
                                                  .rule = edit.rule});
  }

  /// The pins alone expose the fault, so it goes only if the tool does first what the runtime gets wrong.
  bool fix_forward(const Refusal& fault) {
    const std::vector<std::vector<std::string_view>> remedies{
        {"fold-constants"},
        {"inline-functions"},
        {"fold-constants", "simplify"},
        {"inline-functions", "fold-constants", "simplify"}};
    return std::ranges::any_of(remedies, [&](const auto& names) { return try_remedy(names, fault); });
  }

  bool try_remedy(const std::vector<std::string_view>& names, const Refusal& fault) {
    RewriteRequest alone = request_;
    alone.passes.clear();
    std::vector<std::string_view> missing;
    for (const std::string_view name : names) {
      alone.passes.push_back(&pass_named(name));
      if (std::ranges::count(request_.passes, alone.passes.back()) == 0) missing.push_back(name);
    }
    if (missing.empty() || check_.find_fault(rewrite(alone))) return false;
    const auto is_off = [&](std::string_view name) {
      return std::ranges::count(request_.pass_options.turned_off, &pass_named(name)) > 0;
    };
    if (const auto off = std::ranges::find_if(missing, is_off); off != missing.end()) {
      if (blocked_remedy_.empty()) blocked_remedy_ = *off;
      return false;
    }
    for (const Pass* pass : alone.passes) turn_on(request_, pass);
    notes_.push_back(
        fmt::format("turned on {}, since otherwise {}", fmt::join(missing, " and "), fault.detail));
    return true;
  }

  /// Some steps remove a fault of the pins and others add a new one, so a bisection has no good start.
  bool drop_a_rule(const std::vector<RewriteStep>& steps) {
    std::set<std::string_view> tried;
    for (const RewriteStep& step : steps | std::views::reverse) {
      if (!tried.insert(step.rule).second) continue;
      DenyList wider = denied_;
      wider.add_group(step.rule, fault_);
      RewriteRequest without = request_;
      without.pass_options.veto = wider;
      if (step.id.empty()) without.pass_options.skipped_rules.insert(step.rule);
      if (check_.find_fault(rewrite(without))) continue;
      denied_ = std::move(wider);
      request_ = std::move(without);
      if (step.id.empty()) skip_edit(step, fault_);
      return true;
    }
    return false;
  }

  RewrittenModel annotated(RewrittenModel result) const {
    for (const auto& [pass, remark] : skipped_edits_)
      std::ranges::find(result.pipeline.passes, pass, &PassReport::pass)->declined.push_back(remark);
    result.warnings.insert(result.warnings.end(), notes_.begin(), notes_.end());
    return result;
  }

  InputFilePtr input_;
  RewriteRequest request_;
  LoadCheck& check_;
  Refusal fault_;
  DenyList denied_;
  std::vector<std::pair<const Pass*, Remark>> skipped_edits_;
  std::vector<std::string> notes_;
  std::string_view blocked_remedy_;
};

/// Whether fixed inputs have made an If's condition known. Pins also trip the runtime up in an If that was
/// decided before.
bool decides_branches(const RewrittenModel& result) {
  const bool fixes_inputs = !result.pinned.empty() || result.pipeline.fired([](const Pass& each) {
    return each.phase == Phase::kInterface;
  });
  const size_t decided = fixes_inputs ? runtime_bugs::count_decided_branches(*result.loaded.model) : 0;
  if (decided == 0) return false;
  return !result.pinned.empty() ||
         decided > runtime_bugs::count_decided_branches(*load_model(result.loaded.files.model).model);
}

/// Turns on that one rule of fold-constants, since the runtime has bugs in doing the same. True if that
/// leaves no fault.
bool take_decided_branches(RewrittenModel& result, RewriteRequest& request, LoadCheck& check) {
  const Pass& pass = pass_named("fold-constants");
  const bool is_settled =
      std::ranges::count(request.passes, &pass) + std::ranges::count(request.pass_options.turned_off, &pass) >
      0;
  if (is_settled || !decides_branches(result)) return false;
  RewriteRequest taking = request;
  turn_on(taking, &pass);
  for (const Rule& rule : pass.rules) {
    if (rule.name != "take-branch") taking.pass_options.skipped_rules.insert(rule.name);
  }
  RewrittenModel taken = load_rewritten(result.loaded.files.model, taking, taking.passes);
  if (check.find_fault(taken)) return false;
  result = std::move(taken);
  request = std::move(taking);
  return true;
}

/// That is a fault of this tool, which a cure would hide. The check of the result reports it.
bool is_newly_invalid(const LoadedModel& result) {
  return check_fault(*result.model, CheckDepth::kStructure) &&
         !check_fault(*load_model(result.files.model).model, CheckDepth::kStructure);
}

}  // namespace

void cure(RewrittenModel& result, RewriteRequest& request, LoadCheck& check) {
  if (take_decided_branches(result, request, check)) return;
  std::optional<Refusal> fault = check.find_fault(result);
  if (!fault || is_newly_invalid(result.loaded)) return;
  Cure attempt(result.loaded.files.model, request, check, *std::move(fault));
  if (std::optional<RewrittenModel> cured = attempt.run()) {
    result = *std::move(cured);
    request = attempt.request();
  } else if (request.check != CheckDepth::kNone) {
    attempt.give_up();
  }
}

}  // namespace onnx_rewrite
