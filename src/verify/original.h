// The original's side of a verification: inputs that it accepts, and what it makes of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/file/spool.h"
#include "verify/inside/edges.h"
#include "verify/interface_bridge.h"
#include "verify/jitter.h"
#include "verify/model_runner.h"
#include "verify/reference.h"

namespace onnx_rewrite {

/// Throws the input error of exit status 3.
[[noreturn]] void fail_unverified(std::string_view why, std::string_view way_out);

/// A value of the original whose content was kept.
struct InnerValue {
  const Value* value = nullptr;
  ElementType type = ElementType::kUndefined;
  std::vector<TensorPtr> contents;  ///< By trial. Null in one whose values were too large to keep.
  bool is_telling = false;          ///< It follows the inputs' elements, and was neither empty nor constant.
  bool holds_mask = false;          ///< Numbers that stand for minus infinity, which a lossy pass may change.
  bool overflows_far_out = false;   ///< It has such numbers in a far-fetched trial.
};

/// The results of a run with probes.
struct ProbedRun {
  std::vector<RunValue> outputs;
  std::vector<RunValue> probes;
};

class Original {
 public:
  /// `candidate` tells which sizes are pinned and which values to keep, and `edits` what else differs.
  /// Throws an input error if the model cannot run or is not deterministic.
  Original(Runtime runtime, LoadedModel loaded, const Model& candidate, const VerifyOptions& options,
           InterfaceMap edits);

  const ModelRunner::Setup& setup() const { return setup_; }
  const Model& model() const { return *loaded_.model; }
  const InterfaceMap& edits() const { return edits_; }
  const InterfaceBridge& interface() const { return bridge_; }
  const Paths& paths() const { return paths_; }

  const std::vector<Trial>& trials() const { return reference_.trials; }
  const std::vector<InnerValue>& inner_values() const { return inner_values_; }
  const std::vector<std::string>& warnings() const { return reference_.warnings; }
  const std::vector<std::string>& branches_not_run() const { return branches_not_run_; }
  /// An input of which the candidate takes fewer sizes, or else an empty name.
  const std::string& pinned_input() const { return pinned_input_; }

  /// The value behind one of the candidate's outputs.
  const Value& output(size_t index) const { return *outputs_[index]; }

  /// Whether that output would have agreed even if much of the model were wrong.
  bool is_blind(size_t output) const;

  /// The time that a run on the trial's inputs may take, in either model.
  double time_for(const Trial& trial) const;

  /// Throws if a second run gives other outputs.
  void require_deterministic(const Trial& trial) const;

  /// The plan's probes and replaced values are added to the jitter.
  IsolatedSession open_jittered(Rounding rounding, int sample, const ProbePlan& plan = {}) const;

  ProbedRun run(IsolatedSession& session, const Trial& trial, const Feeds& further_feeds = {}) const;

 private:
  void find_trials(const Interface& interface);
  void require_same_again(IsolatedSession& session, const Trial& trial) const;
  void run_default_session();
  void look_inside(const Model& candidate);
  std::vector<std::unordered_map<const Value*, uint64_t>> survey(std::span<const SharedValue> shared);
  void keep_values(const std::vector<const Value*>& values, const std::vector<bool>& fits);

  LoadedModel loaded_;
  ModelRunner::Setup setup_;
  InterfaceMap edits_;
  InterfaceBridge bridge_;
  std::unique_ptr<ModelRunner> runner_;
  Paths paths_;
  std::vector<const Value*> outputs_;
  Reference reference_;
  std::vector<InnerValue> inner_values_;
  std::vector<std::string> branches_not_run_;
  std::string pinned_input_;
  Spool spool_;
};

}  // namespace onnx_rewrite
