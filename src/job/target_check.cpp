#include "job/target_check.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "job/proposals.h"
#include "job/replay/cure_converted.h"
#include "job/rewritten_model.h"
#include "job/version_move.h"
#include "onnx_rewrite/error.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

/// Nothing if the flags would end in an error. A test load takes time, so it is left to those that promise
/// something.
std::optional<TargetReport> check_after(const InputFilePtr& input, RewriteRequest request,
                                        bool with_test_load) {
  try {
    RewrittenModel result = load_rewritten(input, request, request.passes);
    const bool is_asked_for = asks_for_versions(request);
    move_for_target(result, request);
    if (with_test_load) {
      LoadCheck check(result, request);
      cure_converted(result, request, check, is_asked_for);
    }
    return check_as_loaded(std::move(result.loaded.model), *request.pass_options.target);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The nodes that have a finding of at least this severity, as often as they have one.
size_t count_from(Severity severity, const TargetReport& report) {
  size_t count = 0;
  for (const Finding& finding : report.findings)
    count += finding.basis.severity >= severity ? finding.count : 0;
  return count;
}

/// Zero where the nodes only trade the finding for another.
size_t count_freed(const Finding& finding, const TargetReport& before, const TargetReport& after) {
  if (count_from(finding.basis.severity, after) >= count_from(finding.basis.severity, before)) return 0;
  size_t left = 0;
  for (const Finding& other : after.findings)
    left += other.code == finding.code && other.cause == finding.cause ? other.count : 0;
  return finding.count - std::min(left, finding.count);
}

}  // namespace

TargetReport check_as_loaded(std::unique_ptr<Model> model, const Profile& profile) {
  PassReport inlining{.pass = &pass_named("inline-functions")};
  inlining.pass->rewrite_model(model, {}, inlining);
  return check_target(*model, profile);
}

TargetReport check_with_hints(std::unique_ptr<Model> model, const InputFilePtr& input,
                              const RewriteRequest& request, std::string_view request_flags) {
  const ModelTraits traits = traits_of(*model);
  TargetReport report = check_as_loaded(std::move(model), *request.pass_options.target);
  std::vector<Proposal> proposals = propose_flags(request, traits, report);
  if (!request_flags.empty()) proposals.insert(proposals.begin(), {"", request});
  for (const Proposal& proposal : proposals) {
    if (std::ranges::all_of(report.findings, [](const Finding& each) { return each.freed == each.count; }))
      break;
    std::optional<TargetReport> after = check_after(input, proposal.request, /*with_test_load=*/false);
    const auto is_helped = [&](const Finding& finding) {
      return count_freed(finding, report, *after) > finding.freed;
    };
    if (!after || std::ranges::none_of(report.findings, is_helped)) continue;
    after = check_after(input, proposal.request, /*with_test_load=*/true);
    for (Finding& finding : report.findings) {
      const size_t freed = after ? count_freed(finding, report, *after) : 0;
      if (freed <= finding.freed) continue;
      finding.freed = freed;
      finding.fix = absl::StripAsciiWhitespace(fmt::format("{} {}", request_flags, proposal.flags));
    }
  }
  return report;
}

}  // namespace onnx_rewrite
