#include "verify/excuses.h"

#include <algorithm>
#include <limits>

#include "verify/compare.h"

namespace onnx_rewrite {
namespace {

std::set<size_t> unexcused_trials(std::span<const Breach> breaches) {
  std::set<size_t> trials;
  for (const Breach& breach : breaches) {
    if (breach.excuse == Excuse::kNone) trials.insert(breach.trial);
  }
  return trials;
}

}  // namespace

void Excuses::find(std::span<Breach> breaches, Optimizer optimizer, bool judges_inside) {
  const auto excuse_if = [&](Excuse why, const auto& holds) {
    for (Breach& breach : breaches) {
      if (breach.excuse == Excuse::kNone && holds(breach)) breach.excuse = why;
    }
  };
  excuse_if(Excuse::kSensitivity, [&](const Breach& breach) { return is_within_optimizers_effect(breach); });
  // An output that was sensitive with the optimizer off is not worth this run again.
  const bool is_sensitive =
      optimizer != Optimizer::kOff && std::ranges::all_of(unexcused_trials(breaches), [&](size_t trial) {
        return jittered_.front().contains(trial);
      });
  const OutputsByTrial past_steps = is_sensitive || !judges_inside
                                        ? OutputsByTrial()
                                        : run_past_steps(unexcused_trials(breaches), optimizer);
  excuse_if(Excuse::kStep, [&](const Breach& breach) {
    const auto outputs = past_steps.find(breach.trial);
    return outputs != past_steps.end() &&
           compare(plain_output(breach), outputs->second[breach.output], breach.bound).fault.empty();
  });
  for (int sample = 0; sample < kJitterSamples; ++sample) {
    const OutputsByTrial& jittered = run_jittered(unexcused_trials(breaches), sample);
    excuse_if(Excuse::kSensitivity, [&](const Breach& breach) {
      const auto outputs = jittered.find(breach.trial);
      if (outputs == jittered.end()) return false;
      const RunValue& disturbed = outputs->second[breach.output];
      return is_within_sensitivity(plain_output(breach), breach.actual, disturbed, breach.bound) ||
             (judges_inside && is_left_to_inner_values(breach, disturbed));
    });
  }
}

/// Where the rounding of floats moves an output by a hundredth, as it does the phase of a waveform, any
/// float16 model gives another one. It only has to be finite, unless the inputs have blown up the
/// original's.
bool Excuses::is_left_to_inner_values(const Breach& breach, const RunValue& disturbed) const {
  constexpr double kLeastCosineIfStable = 0.99995;
  const Bound finite{.atol = std::numeric_limits<double>::infinity()};
  const RunValue& plain = plain_output(breach);
  if (breach.bound.fidelity != Fidelity::kLossy || inner_.telling_count() == 0 || !plain.tensor) return false;
  const Difference own = compare(plain, disturbed, finite);
  return own.fault.empty() && own.cosine < kLeastCosineIfStable && is_floating(plain.tensor->type) &&
         (holds_mask(*plain.tensor) || compare(plain, breach.actual, finite).fault.empty());
}

bool Excuses::is_within_optimizers_effect(const Breach& breach) const {
  const std::vector<RunValue>& defaults = original_.trials()[breach.trial].default_outputs;
  if (defaults.empty()) return false;
  const RunValue& plain = plain_output(breach);
  const RunValue& optimized = defaults[breach.output];
  return compare(plain, optimized, {Fidelity::kLossy}).fault.empty() &&
         (is_within_sensitivity(plain, breach.actual, optimized, breach.bound) ||
          is_within_sensitivity(optimized, breach.actual, plain, breach.bound));
}

Excuses::OutputsByTrial Excuses::run_past_steps(const std::set<size_t>& trials, Optimizer optimizer) {
  try {
    if (!trials.empty()) return inner_.run_past_steps(trials, optimizer);
  } catch (const RuntimeFailure&) {
    return {};
  }
  return {};
}

const Excuses::OutputsByTrial& Excuses::run_jittered(std::set<size_t> trials, int sample) {
  auto& outputs = jittered_.at(sample);
  std::erase_if(trials, [&](size_t trial) { return outputs.contains(trial); });
  if (trials.empty()) return outputs;
  try {
    IsolatedSession session = original_.open_jittered(Rounding::kOwn, sample);
    for (const size_t trial : trials)
      outputs.emplace(trial, original_.run(session, original_.trials()[trial]).outputs);
  } catch (const RuntimeFailure&) {
    return outputs;
  }
  return outputs;
}

}  // namespace onnx_rewrite
