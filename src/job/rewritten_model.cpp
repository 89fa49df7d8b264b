#include "job/rewritten_model.h"

#include <algorithm>
#include <iterator>

#include "interface/narrow_io.h"
#include "interface/stale_sizes.h"
#include "interface/value_info.h"
#include "job/interface_flaws.h"
#include "job/interface_phase.h"
#include "onnx_rewrite/error.h"
#include "passes/convert/opset/options.h"
#include "passes/pipeline.h"
#include "rewrite/driver.h"
#include "rewrite/suggestions.h"
#include "runtime_bugs/guards.h"

namespace onnx_rewrite {
namespace {

/// The passes may let `editor` retype a further output, and then run again to merge its Cast away.
PipelineReport run_with_interface_edits(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                                        const PassOptions& options, size_t editor) {
  const auto edit = [&] {
    PassReport edits = passes[editor]->edit_interface(*model, options);
    edits.credit(passes[editor]->name);
    return edits;
  };
  PipelineReport total;
  for (const Pass* pass : passes) total.passes.push_back({.pass = pass});
  PassReport interface = edit();
  do {
    for (const Remark& remark : interface.applied)
      (remark.op == kInputRemark ? total.narrowed_inputs : total.narrowed_outputs).push_back(remark.node);
    total.passes[editor].continue_with(interface);
    const PipelineReport round = run_passes(model, passes, options);
    for (size_t i = 0; i < passes.size(); ++i) total.passes[i].continue_with(round.passes[i]);
    total.settled = round.settled;
    total.outgrew_limit |= round.outgrew_limit;
    total.suggestions = round.suggestions;
    interface = edit();
  } while (!interface.applied.empty());
  std::vector<Remark>& declined = total.passes[editor].declined;
  declined.insert(declined.begin(), interface.declined.begin(), interface.declined.end());
  return total;
}

PipelineReport run_pipeline(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                            const PassOptions& options) {
  const auto editor =
      std::ranges::find_if(passes, [](const Pass* pass) { return pass->edit_interface != nullptr; });
  return editor == passes.end() ? run_passes(model, passes, options)
                                : run_with_interface_edits(model, passes, options, editor - passes.begin());
}

/// A node that is added later may read a tensor that an upload overwrites.
void schedule_again(RewrittenModel& result, const PassOptions& options) {
  for (PassReport& report : result.pipeline.passes) {
    if (report.pass->phase == Phase::kSchedule)
      report.continue_with(run_passes(result.loaded.model, {&report.pass, 1}, options).passes.front());
  }
}

void repair_for_runtime(RewrittenModel& result, const GraphBugs& bugs, std::span<const Pass* const> passes,
                        const PassOptions& options) {
  if (result.pinned.empty() && !result.pipeline.fired(is_opt_in)) return;
  GraphBugs::Repair repair = bugs.repair(*result.loaded.model, result.warnings);
  result.runtime_bug = std::move(repair.fault);
  if (repair.changed) schedule_again(result, options);
  const bool states_all = std::ranges::any_of(passes, &Pass::states_shapes);
  if (!repair.changed || (!states_all && result.pinned.empty())) return;
  PassReport unreported;
  update_value_info(*result.loaded.model,
                    states_all ? ValueInfoScope::kEveryValue : ValueInfoScope::kWhatIsStated, unreported);
}

/// The passes that remove nodes.
std::vector<const Pass*> pruning_passes(std::span<const Pass* const> passes) {
  std::vector<const Pass*> pruning;
  std::ranges::copy_if(passes, std::back_inserter(pruning), [](const Pass* pass) {
    return pass->name == "inline-functions" || pass->name == "fold-constants" || pass->name == "simplify";
  });
  return pruning;
}

/// Runs `early`, which are among the passes, and then all of them.
PipelineReport run_in_two_rounds(std::unique_ptr<Model>& model, std::span<const Pass* const> early,
                                 std::span<const Pass* const> passes, const PassOptions& options) {
  PassOptions without_growth = options;
  without_growth.may_grow = false;
  PipelineReport first = early.empty() ? PipelineReport() : run_passes(model, early, without_growth);
  PipelineReport report = run_pipeline(model, passes, options);
  for (PassReport& earlier : first.passes) {
    PassReport& later = *std::ranges::find(report.passes, earlier.pass, &PassReport::pass);
    earlier.continue_with(later);
    later = std::move(earlier);
  }
  for (const AssumedRange& range : options.assumed_ranges) {
    const auto rests_on_it = [&](const PassReport& pass) { return pass.assumptions.contains(range.input); };
    if (std::ranges::any_of(report.passes, rests_on_it)) report.assumptions.push_back(range);
  }
  return report;
}

RewrittenModel rewrite_once(const InputFilePtr& input, const RewriteRequest& request,
                            std::span<const Pass* const> passes,
                            const std::function<void(const LoadedModel&)>& on_loaded,
                            std::span<const Pass* const> early) {
  RewrittenModel result{load_model(input)};
  if (on_loaded) on_loaded(result.loaded);
  std::optional<GraphBugs> bugs;  // The default passes bring none of them into play.
  if (!request.pins.empty() || std::ranges::any_of(passes, [](const Pass* pass) { return is_opt_in(*pass); }))
    bugs.emplace(*result.loaded.model, request.pass_options);
  const InterfacePhase interface = edit_interface(result.loaded.model, request);
  const PassOptions& options = interface.request.pass_options;
  require_fitting_ranges(*result.loaded.model, options.assumed_ranges);
  const std::vector<size_t> incomplete = incomplete_outputs(*result.loaded.model);
  result.pinned =
      pin_inputs(*result.loaded.model, interface.request.pins, request.check != CheckDepth::kNone);
  add_resized_inputs(*result.loaded.model, interface.map, result.pinned);
  complete_outputs(*result.loaded.model);
  result.pipeline = run_in_two_rounds(result.loaded.model, early, passes, options);
  if (result.pipeline.outgrew_limit) {
    result = {};
    RewriteRequest without_growth = request;
    without_growth.pass_options.may_grow = false;
    return rewrite_once(input, without_growth, passes, {}, early);
  }
  name_idle_user_rules(options, result.pipeline);
  report_interface(interface.report, *result.loaded.model, result.pipeline);
  if (!request.pins.empty() && result.pipeline.changed()) {
    // The passes may have let the pinned sizes reach further.
    PassReport unreported;
    update_value_info(*result.loaded.model, ValueInfoScope::kWhatIsStated, unreported);
  }
  if (result.pipeline.changed()) complete_outputs(*result.loaded.model);  // A rank may be known by now.
  add_interface_flaws(*result.loaded.model, incomplete, result.loaded.flaws);
  if (bugs) repair_for_runtime(result, *bugs, passes, options);
  if (result.pipeline.fired(&Pass::reveals_shapes)) {
    if (auto warning = remove_stale_sizes(*result.loaded.model))
      result.warnings.push_back(*std::move(warning));
  }
  return result;
}

}  // namespace

void turn_on(RewriteRequest& request, const Pass* pass) {
  if (std::ranges::count(request.passes, pass) > 0) return;
  const auto comes_later = [&](const Pass* other) { return std::less<>()(pass, find_pass(other->name)); };
  request.passes.insert(std::ranges::find_if(request.passes, comes_later), pass);
  std::erase(request.pass_options.unmentioned, pass);
}

RewrittenModel load_rewritten(const InputFilePtr& input, const RewriteRequest& request,
                              std::span<const Pass* const> passes,
                              const std::function<void(const LoadedModel&)>& on_loaded) {
  std::vector<const Pass*> early;
  if (request.converts_last)
    std::ranges::remove_copy(passes, std::back_inserter(early), &pass_named(kConvertOpset));
  try {
    return rewrite_once(input, request, passes, on_loaded, early);
  } catch (const Error& error) {
    // The node that cannot go to the other opset may be one that folds away.
    const bool converts = request.pass_options.get<VersionOptions>().opset.has_value();
    if (error.kind() != ErrorKind::kUnreadableInput || !converts || pruning_passes(passes).empty()) throw;
    return rewrite_once(input, request, passes, {}, pruning_passes(passes));
  }
}

}  // namespace onnx_rewrite
