#include "job/rewritten_model.h"

#include <algorithm>

#include "job/interface_flaws.h"
#include "rewrite/driver.h"
#include "rewrite/narrow_io.h"
#include "rewrite/restate.h"
#include "rewrite/runtime_repairs.h"
#include "rewrite/stale_sizes.h"

namespace onnx_rewrite {
namespace {

/// The passes may prove the range of a further output, and then run again to merge its Cast away.
/// The changes to the interface count as those of the pass at `narrowing`.
PipelineReport run_with_narrow_io(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                                  const PassOptions& options, size_t narrowing) {
  PipelineReport total;
  for (const Pass* pass : passes) total.passes.push_back({.pass = pass});
  PassReport interface = narrow_interface(*model, options.assumed_ranges);
  do {
    for (const Remark& remark : interface.applied)
      (remark.op == kInputRemark ? total.narrowed_inputs : total.narrowed_outputs).push_back(remark.node);
    total.passes[narrowing].continue_with(interface);
    const PipelineReport round = run_passes(model, passes, options);
    for (size_t i = 0; i < passes.size(); ++i) total.passes[i].continue_with(round.passes[i]);
    total.settled = round.settled;
    total.outgrew_limit |= round.outgrew_limit;
    total.suggestions = round.suggestions;
    interface = narrow_interface(*model, options.assumed_ranges);
  } while (!interface.applied.empty());
  std::vector<Remark>& declined = total.passes[narrowing].declined;
  declined.insert(declined.begin(), interface.declined.begin(), interface.declined.end());
  return total;
}

PipelineReport run_pipeline(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                            const PassOptions& options) {
  const auto narrowing = std::ranges::find(passes, "narrow-int64", &Pass::name);
  PipelineReport report = options.narrow_io && narrowing != passes.end()
                              ? run_with_narrow_io(model, passes, options, narrowing - passes.begin())
                              : run_passes(model, passes, options);
  for (const AssumedRange& range : options.assumed_ranges) {
    const auto rests_on_it = [&](const PassReport& pass) { return pass.assumptions.contains(range.input); };
    if (std::ranges::any_of(report.passes, rests_on_it)) report.assumptions.push_back(range);
  }
  return report;
}

}  // namespace

RewrittenModel load_rewritten(const InputFilePtr& input, const RewriteRequest& request,
                              std::span<const Pass* const> passes,
                              const std::function<void(const LoadedModel&)>& on_loaded) {
  RewrittenModel result{load_model(input)};
  if (on_loaded) on_loaded(result.loaded);
  require_fitting_ranges(*result.loaded.model, request.pass_options.assumed_ranges);
  const std::vector<size_t> incomplete = incomplete_outputs(*result.loaded.model);
  result.pinned = pin_inputs(*result.loaded.model, request.pins, request.check != CheckDepth::kNone);
  complete_outputs(*result.loaded.model);
  std::optional<RuntimeRepairs> repairs;  // The default passes bring none of them into play.
  if (!request.pins.empty() || std::ranges::any_of(passes, [](const Pass* pass) { return is_opt_in(*pass); }))
    repairs.emplace(*result.loaded.model, request.pass_options.assumed_ranges);
  result.pipeline = run_pipeline(result.loaded.model, passes, request.pass_options);
  if (result.pipeline.outgrew_limit) {
    result = {};
    RewriteRequest without_growth = request;
    without_growth.pass_options.may_grow = false;
    return load_rewritten(input, without_growth, passes);
  }
  if (!request.pins.empty() && result.pipeline.changed()) {
    // The passes may have let the pinned sizes reach further.
    PassReport unreported;
    restate_types(*result.loaded.model, Restate::kWhatIsStated, unreported);
  }
  if (result.pipeline.changed()) complete_outputs(*result.loaded.model);  // A rank may be known by now.
  add_interface_flaws(*result.loaded.model, incomplete, result.loaded.flaws);
  if (repairs && (!result.pinned.empty() || result.pipeline.fired(is_opt_in)))
    result.warnings = repairs->apply(*result.loaded.model, std::ranges::any_of(passes, &Pass::states_shapes));
  if (result.pipeline.fired(&Pass::reveals_shapes)) {
    if (auto warning = remove_stale_sizes(*result.loaded.model))
      result.warnings.push_back(*std::move(warning));
  }
  return result;
}

}  // namespace onnx_rewrite
