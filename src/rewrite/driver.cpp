#include "rewrite/driver.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/walk.h"
#include "ir/names.h"
#include "rewrite/apply/applier.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/lowering/target_guard.h"
#include "rewrite/pass.h"
#include "rewrite/suggestions.h"
#include "runtime_bugs/guards.h"
#include "stopwatch.h"

namespace onnx_rewrite {
namespace {

constexpr size_t kMaxRounds = 32;
constexpr int kMostCleanUps = 2;

/// A pass, as one run has it.
struct Stage {
  PassReport& report;
  RuleSet rules;

  const Pass& pass() const { return *report.pass; }
};

class Driver {
 public:
  Driver(Model& model, const PassOptions& options)
      : model_(model), options_(options), applier_(model), growth_(options.fold_limit), drafts_(model) {}

  void run(std::span<Stage> stages, PipelineReport& pipeline) {
    const auto first_from = [&](Phase phase) {
      return std::ranges::find_if(stages, [&](const Stage& stage) { return stage.pass().phase >= phase; });
    };
    const auto precision = first_from(Phase::kPrecision);
    const auto lowering = first_from(Phase::kLower);
    settle_with_growth({stages.begin(), precision}, pipeline);
    if (precision != lowering && sweep(*precision)) settle_with_growth({stages.begin(), lowering}, pipeline);
    if (lowering != stages.end() && options_.target && sweep(*lowering)) settle_with_growth(stages, pipeline);
    const auto fired = [](const Stage& stage) { return !stage.report.applied.empty(); };
    if (std::ranges::any_of(stages, fired) && has_nested_graphs(model_))
      rename_shadowing_values(model_, applier_.names());
    pipeline.shapes = shapes_;
  }

 private:
  /// The folds that add to the model wait until the others are done.
  void settle_with_growth(std::span<Stage> stages, PipelineReport& pipeline) {
    pipeline.settled = settle(stages);
    if (options_.may_grow && growth_.is_worth_opening()) {
      growth_.open();
      pipeline.settled = settle(stages);
    }
    pipeline.outgrew_limit = growth_.is_split();
  }

  /// Ends when every pass has seen the final graph, so the refusals are about that graph. False if it never
  /// does.
  bool settle(std::span<Stage> stages) {
    growth_.forget_waiting_folds();
    size_t quiet_sweeps = 0;
    for (size_t i = 0; quiet_sweeps < stages.size() && i < kMaxRounds * stages.size(); ++i)
      quiet_sweeps = sweep(stages[i % stages.size()]) ? 0 : quiet_sweeps + 1;
    return quiet_sweeps == stages.size();
  }

  /// Shows each node to the pass once. Returns whether it fired.
  bool sweep(Stage& stage) {
    Stopwatch stopwatch;
    PassReport& report = stage.report;
    const size_t applied_before = report.applied.size();
    report.declined.clear();
    show_all_nodes(stage);
    if (report.applied.size() > applied_before) guard_.reset();
    if (report.applied.size() > applied_before && stage.pass().reveals_shapes) shapes_.reset();
    if (stage.pass().end_sweep) stage.pass().end_sweep(model_, options_, report);
    const bool fired = report.applied.size() > applied_before;
    if (fired && stage.pass().phase == Phase::kPrecision) {  // It may have retyped inputs and outputs.
      guard_.reset();
      shapes_.reset();
    }
    if (fired) {
      nodes_.clear();
      growth_.forget_waiting_folds();
    }
    report.seconds += stopwatch.lap();
    return fired;
  }

  void take_snapshot() {
    for_each_node(model_, [&](const Node& node) {
      nodes_.emplace_back(&node, &node.op());
      operators_.insert(&node.op());
    });
  }

  void show_all_nodes(Stage& stage) {
    if (nodes_.empty()) take_snapshot();
    if (!shapes_) shapes_ = std::make_shared<ShapeAnalysis>(model_);
    Context context(options_, *shapes_, growth_);
    if (stage.pass().phase == Phase::kLower) context.judge = &guard().judge();
    const auto has_rules = [&](const Operator* op) {
      return context.judge || !stage.rules.rules_for(*op).empty();
    };
    if (std::ranges::none_of(operators_, has_rules)) return;
    for (const auto& [node, op] : nodes_) {
      if (!has_rules(op) || node->is_removed() || node->graph().is_removed()) continue;
      Outcome outcome = context.judge ? vetted(guard().lower(*node, stage.rules, context), stage, context)
                                      : first_accepted(*node, stage, context);
      if (auto* refusal = std::get_if<Refusal>(&outcome))
        stage.report.declined.push_back(remark_on(*node, std::move(*refusal)));
      if (const auto* patch = std::get_if<Patch>(&outcome)) apply(*patch, stage.report);
    }
  }

  /// The first patch that is accepted, or else the first refusal.
  Outcome first_accepted(const Node& node, Stage& stage, Context& context) {
    Outcome first_refusal = kNotACandidate;
    for (const Rule* rule : stage.rules.rules_for(node.op())) {
      Outcome outcome = vetted(apply_rule(*rule, node, context), stage, context);
      if (std::holds_alternative<Patch>(outcome)) return outcome;
      if (std::holds_alternative<NotACandidate>(first_refusal)) first_refusal = std::move(outcome);
    }
    return first_refusal;
  }

  Outcome vetted(Outcome outcome, const Stage& stage, Context& context) {
    auto* patch = std::get_if<Patch>(&outcome);
    if (!patch) return outcome;
    std::optional<Refusal> refusal =
        stage.pass().review ? stage.pass().review(*patch, context) : std::nullopt;
    if (!refusal) refusal = find_obstacle(*patch);
    if (!refusal) refusal = find_runtime_bug(*patch, stage.pass(), context);
    // A change of precision minds the target node by node, and cannot do without the Casts at its borders.
    if (!refusal && options_.target && stage.pass().phase < Phase::kPrecision)
      refusal = guard().find_harm(*patch);
    if (!refusal && options_.veto) refusal = options_.veto(*patch);
    if (!refusal) return outcome;
    refusal->rule = patch->rule;
    return *refusal;
  }

  void apply(const Patch& patch, PassReport& report) {
    report.record(patch);
    if (!guard_) {
      applier_.apply(patch);
      return;
    }
    const Workload::Kind kind = guard_->kind_of(patch);
    guard_->note_applied(applier_.apply(patch), kind);
  }

  TargetGuard& guard() { return guard_ ? *guard_ : guard_.emplace(drafts_, *options_.target, *shapes_); }

  Model& model_;
  const PassOptions& options_;
  Applier applier_;
  GrowthBudget growth_;
  DraftSpace drafts_;
  std::shared_ptr<ShapeAnalysis> shapes_;
  std::optional<TargetGuard> guard_;
  // A snapshot, since patches move nodes. Empty when it is out of date. Most passes skip most nodes, and with
  // the operator at hand need not fetch them.
  std::vector<std::pair<const Node*, const Operator*>> nodes_;
  absl::flat_hash_set<const Operator*> operators_;  // Those of all snapshots.
};

/// Returns whether a pass fired.
bool edit_whole_model(std::unique_ptr<Model>& model, Phase phase, const PassOptions& options,
                      PipelineReport& pipeline) {
  bool fired = false;
  for (PassReport& report : pipeline.passes) {
    if (report.pass->phase != phase || options.skipped_rules.contains(report.pass->name)) continue;
    Stopwatch stopwatch;
    const size_t applied_before = report.applied.size();
    report.pass->rewrite_model(model, options, report);
    fired = fired || report.applied.size() > applied_before;
    report.credit(report.pass->name);
    report.seconds += stopwatch.lap();
  }
  return fired;
}

}  // namespace

PipelineReport run_passes(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                          const PassOptions& options) {
  PipelineReport pipeline;
  for (const Pass* pass : passes) pipeline.passes.push_back({.pass = pass});
  std::vector<Stage> stages;
  for (PassReport& report : pipeline.passes) {
    if (!report.pass->rewrite_model) stages.push_back({report, RuleSet(*report.pass, options)});
  }
  edit_whole_model(model, Phase::kPrepare, options, pipeline);
  Driver(*model, options).run(stages, pipeline);
  for (int round = 0; edit_whole_model(model, Phase::kSchedule, options, pipeline) && round < kMostCleanUps;
       ++round)
    Driver(*model, options).run(stages, pipeline);
  edit_whole_model(model, Phase::kAnnotate, options, pipeline);
  add_suggestions(*model, options, pipeline);
  return pipeline;
}

}  // namespace onnx_rewrite
