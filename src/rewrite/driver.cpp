#include "rewrite/driver.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rewrite/applier.h"
#include "rewrite/obstacles.h"
#include "rewrite/scan_slices.h"
#include "stopwatch.h"

namespace onnx_rewrite {
namespace {

constexpr size_t kMaxRounds = 32;

class Driver {
 public:
  Driver(Model& model, const PassOptions& options)
      : model_(model), options_(options), applier_(model), growth_(options.fold_limit) {}

  /// Offers each node to the pass once. Returns whether it fired.
  bool sweep(PassReport& report) {
    Stopwatch stopwatch;
    if (nodes_.empty()) list_nodes();
    const size_t applied_before = report.applied.size();
    report.declined.clear();
    offer_all(report);
    if (report.pass->reveals_shapes && report.applied.size() > applied_before) shapes_.reset();
    if (report.pass->end_sweep) report.pass->end_sweep(model_, report);
    const bool fired = report.applied.size() > applied_before;
    if (fired) {
      nodes_.clear();
      growth_.forget_waiting_folds();
    }
    report.seconds += stopwatch.lap();
    return fired;
  }

  /// Ends when every pass has seen the final graph, so the refusals are about that graph. False if it never
  /// does.
  bool settle(std::span<PassReport> reports) {
    size_t quiet_sweeps = 0;
    for (size_t i = 0; quiet_sweeps < reports.size() && i < kMaxRounds * reports.size(); ++i)
      quiet_sweeps = sweep(reports[i % reports.size()]) ? 0 : quiet_sweeps + 1;
    return quiet_sweeps == reports.size();
  }

  NameAllocator& names() { return applier_.names(); }
  GrowthBudget& growth() { return growth_; }

 private:
  void list_nodes() {
    for_each_graph(model_, [&](const Graph& graph) {
      for (const Node& node : graph.nodes()) nodes_.push_back(&node);
    });
  }

  void offer_all(PassReport& report) {
    Context context(options_, shapes_ ? *shapes_ : shapes_.emplace(model_), growth_);
    for (const Node* node : nodes_) {
      if (!node->is_removed() && !node->graph().is_removed()) offer(*node, context, report);
    }
  }

  void offer(const Node& node, Context& context, PassReport& report) {
    Outcome outcome = report.pass->rewrite(node, context);
    if (const auto* patch = std::get_if<Patch>(&outcome)) {
      std::optional<Refusal> obstacle = find_obstacle(*patch);
      if (!obstacle && report.pass->fidelity == Fidelity::kExact)
        obstacle = find_reduced_slice(*patch, context.shapes);
      if (obstacle) outcome = *std::move(obstacle);
    }
    if (auto* refusal = std::get_if<Refusal>(&outcome)) {
      report.declined.push_back(remark_on(node, std::move(*refusal)));
    } else if (const auto* patch = std::get_if<Patch>(&outcome)) {
      report.applied.push_back(remark_on(node, {.detail = patch->description}));
      for (const auto& [other, description] : patch->other_subjects)
        report.applied.push_back(remark_on(*other, {.detail = description}));
      for (const Reason& caveat : patch->caveats) report.caveats.push_back(remark_on(node, caveat));
      report.assumptions.insert(patch->assumptions.begin(), patch->assumptions.end());
      if (!report.example) report.example = example_of(*patch);
      applier_.apply(*patch);
    }
  }

  Model& model_;
  const PassOptions& options_;
  Applier applier_;
  GrowthBudget growth_;
  std::optional<ShapeAnalysis> shapes_;
  std::vector<const Node*> nodes_;  // A snapshot, since patches move nodes. Empty when it is out of date.
};

void repeat_until_settled(Model& model, std::span<PassReport> reports, const PassOptions& options,
                          PipelineReport& pipeline) {
  Driver driver(model, options);
  pipeline.settled &= driver.settle(reports);
  if (options.may_grow && driver.growth().has_waiting_folds()) {
    driver.growth().open();
    driver.growth().forget_waiting_folds();
    pipeline.settled &= driver.settle(reports);
    pipeline.outgrew_limit |= driver.growth().is_split();
  }
  const auto fired = [](const PassReport& report) { return !report.applied.empty(); };
  if (std::ranges::any_of(reports, fired) && has_nested_graphs(model))
    rename_shadowing_values(model, driver.names());
}

std::vector<std::string> suggest(const Model& model, std::span<const Pass* const> passes) {
  std::vector<std::string> sentences;
  for (const Pass* pass : passes) {
    const Suggestion& suggestion = pass->suggestion;
    if (!suggestion.applies_to) continue;
    int64_t count = 0;
    for_each_graph(model, [&](const Graph& graph) {
      count += std::ranges::count_if(graph.nodes(), suggestion.applies_to);
    });
    if (count > 0)
      sentences.push_back(fmt::format("{} {}", count, count == 1 ? suggestion.for_one : suggestion.for_many));
  }
  return sentences;
}

}  // namespace

PipelineReport run_passes(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                          const PassOptions& options) {
  PipelineReport report;
  for (const Pass* pass : passes) report.passes.push_back({.pass = pass});
  const auto runs_once = [](const PassReport& entry) { return entry.pass->rewrite_model != nullptr; };
  for (auto next = report.passes.begin(); next != report.passes.end();) {
    if (runs_once(*next)) {
      Stopwatch stopwatch;
      next->pass->rewrite_model(model, *next);
      next++->seconds = stopwatch.lap();
    } else {
      const auto first = std::exchange(next, std::find_if(next, report.passes.end(), runs_once));
      repeat_until_settled(*model, {first, next}, options, report);
    }
  }
  report.suggestions = suggest(*model, options.unmentioned);
  return report;
}

}  // namespace onnx_rewrite
