#include "job/same_results.h"

#include <algorithm>

#include "fail.h"
#include "interface/edits.h"
#include "io/writer.h"
#include "job/cut_verification.h"
#include "job/interface_flaws.h"
#include "job/interface_phase.h"
#include "job/replay/replay.h"
#include "verify/verifier.h"

namespace onnx_rewrite {
namespace {

Promise promise_of(const PipelineReport& pipeline) {
  using enum Promise::Values;
  const auto has_made = [&](Fidelity fidelity) {
    return std::ranges::any_of(pipeline.passes, [&](const PassReport& report) {
      return report.fidelity == fidelity && report.pass->phase != Phase::kPrecision;
    });
  };
  if (has_made(Fidelity::kLossy)) return {pipeline.fidelity(), kAltered};
  return {pipeline.fidelity(), has_made(Fidelity::kUnproven) ? kUnknown : kKept};
}

/// The edits are quick, and making them again tells what they are.
InterfacePhase interface_of(const InputFilePtr& input, const RewriteRequest& request) {
  if (request.pins.empty() && request.pass_options.get<InterfaceEdits>().empty()) return {.request = request};
  LoadedModel loaded = load_model(input);
  return edit_interface(loaded.model, request);
}

std::string advice(const std::optional<RewriteStep>& culprit, bool has_run) {
  if (!culprit) return "No rule is to blame, so please report it as a fault in onnx-rewrite";
  const Fidelity fidelity = culprit->pass->fidelity;
  std::string_view otherwise = "and please report it as a fault in onnx-rewrite";
  if (fidelity == Fidelity::kUnproven) otherwise = "or correct it";
  if (fidelity != Fidelity::kExact && has_run)
    otherwise = "or allow the error with --atol and --rtol if it is acceptable";
  const std::string place = culprit->node.empty() ? "" : fmt::format(" at the node '{}'", culprit->node);
  return fmt::format("The first difference comes from the rule {0}{1}. Turn it off with --skip-rule {0}, {2}",
                     culprit->rule, place, otherwise);
}

}  // namespace

void require_same_results(const Runtime& runtime, const SourceFiles& input,
                          const std::filesystem::path& result, const RewriteRequest& request,
                          RewriteReport& report) {
  const LoadedModel candidate = load_model(open_model(result));
  const InterfacePhase interface = interface_of(input.model, request);
  VerifyOptions options = *interface.request.verify;
  options.ranges = interface.request.pass_options.assumed_ranges;
  options.bridges_types |= request.pass_options.narrow_io;
  const Verifier verifier =
      chooses_values_at_cut(interface)
          ? verifier_from_cut(runtime, input.model, *candidate.model, interface, request, std::move(options))
          : Verifier(runtime, load_repaired(input.model), *candidate.model, options, interface.map);
  Verification& verification =
      report.verification.emplace(verifier.verify(candidate, promise_of(report.pipeline)));
  if (verification.status == Verification::Status::kPassed) return;

  const auto is_bad = [&](const RewrittenModel& partial) {
    const ScratchModel copy(with_probes(*partial.loaded.model, {}).model, partial.loaded.files);
    return verifier.fails_likewise(load_model(open_model(copy.path())), promise_of(partial.pipeline),
                                   verification);
  };
  const std::optional<RewriteStep> culprit = Replay(input.model, request).find_culprit(is_bad);
  if (culprit) {
    verification.first_differing_pass = culprit->pass->name;
    verification.first_differing_rule = culprit->rule;
    verification.first_differing_node = culprit->node;
  }
  fail(ErrorKind::kBadResult, "the result {}, so nothing was written: {}. {}",
       verification.is_complete ? fmt::format("breaks the {} bound", verification.bound) : "fails",
       verification.reason, advice(culprit, verification.is_complete));
}

}  // namespace onnx_rewrite
