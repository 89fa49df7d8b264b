// Differences beyond the bound that rounding explains. docs/verify.md lists the cases.
#pragma once

#include <array>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "verify/inside/inner_check.h"
#include "verify/verification.h"

namespace onnx_rewrite {

/// An output that breaks its bound in one run.
struct Breach {
  size_t trial;
  size_t output;
  RunValue actual;
  Bound bound;
  Difference difference;
  Excuse excuse = Excuse::kNone;
};

class Excuses {
 public:
  Excuses(const Original& original, InnerCheck& inner) : original_(original), inner_(inner) {}

  /// Sets the excuse of each breach that has one.
  void find(std::span<Breach> breaches, Optimizer optimizer, bool judges_inside);

  /// The optimizer's own kernels for quantized layers round differently. A large effect is a bug of the
  /// optimizer.
  bool is_within_optimizers_effect(const Breach& breach) const;

 private:
  using OutputsByTrial = std::map<size_t, std::vector<RunValue>>;

  bool is_left_to_inner_values(const Breach& breach, const RunValue& disturbed) const;
  const RunValue& plain_output(const Breach& breach) const {
    return original_.trials()[breach.trial].outputs[breach.output];
  }

  // A run that fails only excuses nothing.
  OutputsByTrial run_past_steps(const std::set<size_t>& trials, Optimizer optimizer);
  const OutputsByTrial& run_jittered(std::set<size_t> trials, int sample);

  const Original& original_;
  InnerCheck& inner_;
  std::array<OutputsByTrial, kJitterSamples> jittered_;
};

}  // namespace onnx_rewrite
