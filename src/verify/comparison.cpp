#include "verify/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verify/excuses.h"
#include "verify/inside/inner_check.h"
#include "verify/weak_outputs.h"

namespace onnx_rewrite {
namespace {

RunRecord record_of(const Trial& trial) {
  RunRecord record{trial.label};
  for (const auto& [name, value] : trial.feeds) {
    const TensorPtr& tensor = value.items.empty() ? value.tensor : value.items.front().tensor;
    if (tensor) record.inputs.push_back({name, tensor->dims});
  }
  return record;
}

class Comparison {
 public:
  Comparison(Candidate& candidate, Verification& verification)
      : candidate_(candidate),
        original_(candidate.original),
        verification_(verification),
        inner_(candidate),
        excuses_(original_, inner_) {}

  /// Leaves a reason if the models differ.
  void run() {
    describe_outputs();
    std::vector<Breach> breaches = run_trials(Optimizer::kOff);
    const std::optional<InnerDifference> inner =
        verification_.reason.empty() ? look_inside(!breaches.empty()) : std::nullopt;
    // Another tool may have written out the optimizer's own kernels, with their effect on inner values.
    const bool is_optimizers_doing =
        candidate_.promise.values == Promise::Values::kUnknown && !breaches.empty() &&
        std::ranges::all_of(
            breaches, [&](const Breach& breach) { return excuses_.is_within_optimizers_effect(breach); });
    const bool is_wrong_inside = inner && inner->is_wrong && judges_inside() && !is_optimizers_doing;
    if (verification_.reason.empty() && !is_wrong_inside) excuse(breaches, Optimizer::kOff);
    for (const Breach& breach : breaches)
      verification_.outputs[breach.output].difference.include(breach.difference);
    if (!breaches.empty()) report(breaches.front(), "");
    if (inner) report(*inner, is_wrong_inside);
    if (verification_.reason.empty()) compare_default_sessions();
  }

  /// Whether what agreed would have agreed in a wrong model too.
  bool saw_nothing() const { return !inner_.has_seen_a_rewrite() && are_outputs_blind(); }

 private:
  void describe_outputs() {
    Bound weakest{candidate_.promise.fidelity == Fidelity::kUnproven ? Fidelity::kRounding
                                                                     : candidate_.promise.fidelity};
    for (const std::string& name : original_.interface().outputs()) {
      const Bound bound = candidate_.bound_for_output(verification_.outputs.size(), Fidelity::kExact);
      verification_.outputs.push_back({.name = name, .bound = bound.name()});
      if (bound.is_custom() || bound.fidelity > weakest.fidelity) weakest = bound;
    }
    verification_.bound = weakest.name();
    for (const size_t trial : candidate_.trials())
      verification_.runs.push_back(record_of(original_.trials()[trial]));
  }

  std::vector<Breach> run_trials(Optimizer optimizer) {
    const std::string_view where = optimizer == Optimizer::kOff ? "" : " in a default session";
    std::vector<Breach> breaches;
    std::optional<size_t> running;
    try {
      IsolatedSession session = candidate_.runner.open(optimizer);
      for (const size_t trial : candidate_.trials()) {
        if (optimizer != Optimizer::kOff && original_.trials()[trial].default_outputs.empty()) continue;
        if (!candidate_.is_fair(trial)) continue;
        running = trial;
        std::vector<RunValue> outputs = candidate_.run(session, trial).outputs;
        for (size_t i = 0; i < outputs.size(); ++i) {
          Breach seen = examine(trial, i, std::move(outputs[i]), optimizer);
          if (seen.difference.fault.empty()) {
            total_for(i, optimizer).include(seen.difference);
          } else {
            breaches.push_back(std::move(seen));
          }
        }
      }
    } catch (const RuntimeFailure& failure) {
      verification_.differing_trial = running;
      if (optimizer == Optimizer::kOff) verification_.is_complete = false;
      verification_.reason = running ? fmt::format("it does not run{} {}: {}", where,
                                                   trial_text(original_.trials()[*running]), failure.what())
                                     : fmt::format("it does not load{}: {}", where, failure.what());
    }
    return breaches;
  }

  /// In a default session it is also right to give what the original does with the optimizer off.
  Breach examine(size_t trial, size_t output, RunValue actual, Optimizer optimizer) const {
    const Trial& reference = original_.trials()[trial];
    const bool is_default = optimizer != Optimizer::kOff;
    const Bound bound =
        candidate_.bound_for_output(output, is_default ? Fidelity::kRounding : Fidelity::kExact);
    Difference difference =
        compare((is_default ? reference.default_outputs : reference.outputs)[output], actual, bound);
    if (is_default && !difference.fault.empty()) {
      const Difference from_plain = compare(reference.outputs[output], actual, bound);
      if (from_plain.fault.empty()) difference = from_plain;
    }
    return {trial, output, std::move(actual), bound, std::move(difference)};
  }

  Difference& total_for(size_t output, Optimizer optimizer) {
    return optimizer == Optimizer::kOff ? verification_.outputs[output].difference
                                        : *verification_.default_sessions;
  }

  bool are_outputs_blind() const {
    size_t blind = 0;
    for (size_t i = 0; i < verification_.outputs.size(); ++i) {
      constexpr double kLeastResemblance = 0.9;
      const OutputDifference& output = verification_.outputs[i];
      const bool is_swamped =
          output.excuse == Excuse::kSensitivity && output.difference.cosine < kLeastResemblance;
      if (is_swamped || original_.is_blind(i)) {
        ++blind;
      } else if (original_.paths().of(original_.output(i)).carries_data) {
        return false;
      }
    }
    return blind > 0;
  }

  /// Tolerances of the user's, and the lossy bound, are meant for outputs.
  bool judges_inside() const {
    const VerifyOptions& options = original_.setup().options;
    return (!options.atol && !options.rtol && candidate_.promise.values != Promise::Values::kAltered) ||
           are_outputs_blind();
  }

  std::optional<InnerDifference> look_inside(bool outputs_differ) {
    try {
      if (!outputs_differ && !judges_inside()) return std::nullopt;
      std::optional<InnerDifference> difference = inner_.run();
      verification_.inner_values = inner_.telling_count();
      if (!inner_.failure().empty())
        verification_.warnings.push_back("inner values differ, and could not be judged: " + inner_.failure());
      return difference;
    } catch (const RuntimeFailure& failure) {
      verification_.warnings.push_back(fmt::format("no inner value was compared: {}", failure.what()));
      return std::nullopt;
    }
  }

  /// Removes the breaches that rounding explains.
  void excuse(std::vector<Breach>& breaches, Optimizer optimizer) {
    const auto is_excusable = [](const Breach& breach) {
      return breach.bound.fidelity != Fidelity::kExact && !breach.bound.is_custom();
    };
    if (breaches.empty() || !std::ranges::all_of(breaches, is_excusable)) return;
    excuses_.find(breaches, optimizer, judges_inside());
    std::erase_if(breaches, [&](Breach& breach) {
      if (breach.excuse == Excuse::kNone) return false;
      breach.difference.fault.clear();
      total_for(breach.output, optimizer).include(breach.difference);
      Excuse& known = verification_.outputs[breach.output].excuse;
      known = std::max(known, breach.excuse);
      return true;
    });
  }

  void compare_default_sessions() {
    if (original_.trials().front().default_outputs.empty()) return;
    verification_.default_sessions.emplace();
    std::vector<Breach> breaches = run_trials(Optimizer::kWithPrepacking);
    if (verification_.reason.empty()) excuse(breaches, Optimizer::kWithPrepacking);
    if (breaches.empty()) return;
    for (const Breach& breach : breaches) {
      verification_.default_sessions->include(breach.difference);
      verification_.outputs[breach.output].difference.include(breach.difference);
    }
    verification_.bound = breaches.front().bound.name();
    report(breaches.front(), "in a default session ");
  }

  void report(const Breach& breach, std::string_view where) {
    verification_.differing_trial = breach.trial;
    verification_.reason =
        fmt::format("{}the output '{}' {} {}", where, verification_.outputs[breach.output].name,
                    breach.difference.fault, trial_text(original_.trials()[breach.trial]));
  }

  void report(const InnerDifference& inner, bool is_wrong) {
    const std::string name = original_.edits().new_name(std::string(inner.value->name()));
    verification_.first_differing_value = name;
    std::string& reason = verification_.reason;
    if (is_wrong) verification_.differing_trial = inner.trial;
    if (is_wrong && reason.empty()) {
      reason =
          fmt::format("the value '{}' {} {}", name, inner.fault, trial_text(original_.trials()[inner.trial]));
    } else if (!reason.empty() && !inner.value->is_graph_output()) {
      reason += fmt::format(". The first value that differs is '{}'", name);
    }
  }

  Candidate& candidate_;
  const Original& original_;
  Verification& verification_;
  InnerCheck inner_;
  Excuses excuses_;
};

}  // namespace

void compare_with_original(Candidate& candidate, Verification& verification) {
  using enum Verification::Status;
  Comparison comparison(candidate, verification);
  comparison.run();
  verification.bridged = candidate.bridged();
  verification.status = comparison.saw_nothing() ? kNotVerified : kPassed;
  if (!verification.reason.empty()) verification.status = kMismatch;
}

}  // namespace onnx_rewrite
