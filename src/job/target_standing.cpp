#include "job/target_standing.h"

#include <algorithm>
#include <utility>

#include "job/target_check.h"
#include "onnx_rewrite/error.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

Standing standing_in(const TargetReport& report) {
  Standing standing;
  for (const Finding& finding : report.findings) {
    if (finding.basis.severity == Severity::kWarning) continue;
    standing.loads &= finding.code != "model-version";
    standing.lacks_kernel |= finding.code == "no-kernel";
    standing.has_race |= finding.code == "upload-race";
    standing.blames_version |= !standing.loads || finding.code == "opset" || standing.lacks_kernel;
    standing.nodes.failing += finding.basis.severity == Severity::kFails ? finding.count : 0;
    standing.nodes.total += finding.count;
  }
  return standing;
}

}  // namespace

/// The check needs functions inlined, so a model that has some is made a second time.
Standing standing_of(const RewrittenModel& result, const RewriteRequest& request) {
  const Profile& profile = *request.pass_options.target;
  if (result.loaded.model->functions().empty())
    return standing_in(check_target(*result.loaded.model, profile));
  RewrittenModel copy = load_rewritten(result.loaded.files.model, request, request.passes);
  return standing_in(check_as_loaded(std::move(copy.loaded.model), profile));
}

bool lowering_has(const RewrittenModel& result, const std::function<bool(const PassReport&)>& trait) {
  return std::ranges::any_of(result.pipeline.passes, [&](const PassReport& report) {
    return report.pass->phase == Phase::kLower && trait(report);
  });
}

bool leaves_a_race(const RewrittenModel& result) {
  return std::ranges::any_of(result.pipeline.passes, [](const PassReport& report) {
    return report.pass->phase == Phase::kSchedule && !report.declined.empty();
  });
}

/// A lowering may leave arithmetic on constants, and a runtime cannot fold what it has no kernel for.
void fold_what_is_left(RewrittenModel& result, RewriteRequest& request) {
  const Pass* pass = &pass_named("fold-constants");
  if (std::ranges::count(request.pass_options.unmentioned, pass) == 0) return;
  const bool has_leftovers =
      lowering_has(result, [](const PassReport& report) { return report.leaves_constants; });
  const bool has_refusals =
      lowering_has(result, [](const PassReport& report) { return !report.declined.empty(); });
  const Standing before = has_refusals ? standing_of(result, request) : Standing();
  if (!has_leftovers && !before.lacks_kernel) return;
  RewriteRequest folding = request;
  turn_on(folding, pass);
  try {
    RewrittenModel folded = load_rewritten(result.loaded.files.model, folding, folding.passes);
    if (!has_leftovers && !standing_of(folded, folding).beats(before)) return;
    result = std::move(folded);
    request = std::move(folding);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kEnvironment)
      throw;  // Else the back end folds them when it loads the model.
  }
}

/// Uploads can be ordered only within one graph.
void inline_for_uploads(RewrittenModel& result, RewriteRequest& request) {
  const Pass* pass = &pass_named("inline-functions");
  if (!request.pass_options.target || result.loaded.model->functions().empty() ||
      std::ranges::count(request.pass_options.unmentioned, pass) == 0 ||
      std::ranges::count(request.passes, &pass_named("order-uploads")) == 0 ||
      !is_set_to(request.pass_options.target->limits.ordered_uploads, false) ||
      !standing_of(result, request).has_race)
    return;
  turn_on(request, pass);
  result = load_rewritten(result.loaded.files.model, request, request.passes);
}

}  // namespace onnx_rewrite
