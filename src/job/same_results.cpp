#include "job/same_results.h"

#include "fail.h"
#include "job/interface_flaws.h"
#include "job/rewritten_model.h"
#include "verify/verifier.h"

namespace onnx_rewrite {
namespace {

bool agrees_after(std::span<const Pass* const> passes, const Verifier& verifier, const SourceFiles& input,
                  const RewriteRequest& request) {
  const RewrittenModel partial = load_rewritten(input.model, request, passes);
  const ScratchModel copy(encode_model(*partial.loaded.model, CheckDepth::kNone), partial.loaded.files);
  const Verification verification =
      verifier.check(load_model(open_model(copy.path())), partial.pipeline.fidelity());
  return verification.status == Verification::Status::kPassed;
}

/// Null if the results differ without any pass, or only in the files as they were written.
const Pass* first_differing_pass(const Verifier& verifier, const SourceFiles& input,
                                 const RewriteRequest& request, const PipelineReport& pipeline) {
  if (!agrees_after({}, verifier, input, request)) return nullptr;
  const std::span<const Pass* const> passes = request.passes;
  for (size_t i = 0; i < passes.size(); ++i) {
    if (pipeline.passes[i].applied.empty()) continue;
    if (!agrees_after(passes.first(i + 1), verifier, input, request)) return passes[i];
  }
  return nullptr;
}

std::string advice(const Pass* culprit) {
  if (!culprit) return "No pass is to blame, so please report it as a fault in onnx-rewrite";
  const std::string_view otherwise = culprit->fidelity == Fidelity::kExact
                                         ? "and please report it as a fault in onnx-rewrite"
                                         : "or allow the error with --atol and --rtol if it is acceptable";
  return fmt::format("The first pass whose result differs is {0}. Turn it off with --no-{0}, {1}",
                     culprit->name, otherwise);
}

}  // namespace

void require_same_results(const Runtime& runtime, const SourceFiles& input,
                          const std::filesystem::path& result, const RewriteRequest& request,
                          RewriteReport& report) {
  const LoadedModel candidate = load_model(open_model(result));
  VerifyOptions options = *request.verify;
  options.ranges = request.pass_options.assumed_ranges;
  options.bridges_int32 = request.pass_options.narrow_io;
  const Verifier verifier(runtime, load_repaired(input.model), *candidate.model, std::move(options));
  Verification& verification =
      report.verification.emplace(verifier.check(candidate, report.pipeline.fidelity()));
  if (verification.status == Verification::Status::kPassed) return;

  const Pass* culprit = first_differing_pass(verifier, input, request, report.pipeline);
  if (culprit) verification.first_differing_pass = culprit->name;
  fail(ErrorKind::kBadResult, "the result breaks the {} bound, so nothing was written: {}. {}",
       verification.bound, verification.reason, advice(culprit));
}

}  // namespace onnx_rewrite
