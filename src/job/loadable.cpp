#include "job/loadable.h"

#include <optional>
#include <string>

#include "fail.h"
#include "io/writer.h"
#include "job/interface_flaws.h"
#include "job/validity.h"

namespace onnx_rewrite {
namespace {

using Fault = std::optional<std::string>;

Fault inference_fault(const LoadedModel& loaded) { return check_fault(*loaded.model, CheckDepth::kFull); }

[[noreturn]] void fail_unloadable(const std::string& fault, const LoadRisk& risk,
                                  const RewriteReport& report) {
  if (!report.pinned.empty()) {
    fail(ErrorKind::kUsage,
         "with these sizes the model would not load: {}. -O removes branches that cannot run. Or pin other "
         "sizes or fewer, or pass --skip-check",
         fault);
  }
  fail(ErrorKind::kBadResult,
       "with more of its shapes known the model would not load: {}. {}, and please report it", fault,
       risk.stated_sizes ? "Leave out --infer-shapes"
                         : "Pass --no-fold-constants --no-simplify --no-narrow-int64");
}

/// The runtime starts with the path and the signature of its own source code.
std::string gist_of(const std::string& fault) {
  constexpr size_t kLongest = 160;
  const size_t start = fault.size() > kLongest ? fault.find(' ', fault.size() - kLongest) : std::string::npos;
  return start == std::string::npos ? fault : "..." + fault.substr(start);
}

}  // namespace

void try_inference(const LoadedModel& rewritten, const LoadRisk& risk, RewriteReport& report) {
  const bool is_decisive = risk.stated_sizes || (risk.exposed_branches && risk.is_too_large);
  if (!is_decisive && !risk.untyped_calls) return;
  const Fault fault = inference_fault(rewritten);
  if (!fault || inference_fault(load_model(rewritten.files.model))) return;
  const bool lacks_a_type = risk.untyped_calls && fault->find("expected to have type") != std::string::npos;
  if (is_decisive && !lacks_a_type) fail_unloadable(*fault, risk, report);
  report.warnings.push_back(
      fmt::format("ONNX's full check fails on the result and not on the input: {}. {}", gist_of(*fault),
                  lacks_a_type ? "It cannot type a foreign operator in a function, so add --inline-functions"
                               : "Find the pass with --only, and please report it"));
}

TrialLoad try_input(const Runtime& runtime, const SourceFiles& input, Optimizer optimizer) {
  // Its own files come first, since the way that they store a weight can decide it.
  if (!input.model->is_from_stream()) {
    if (TrialLoad own = trial_load(runtime, input.model->path(), optimizer); own.loads()) return own;
  }
  const LoadedModel loaded = load_repaired(input.model);
  const ScratchModel copy(encode_model(*loaded.model, CheckDepth::kNone), loaded.files);
  return trial_load(runtime, copy.path(), optimizer);
}

void try_loading(const Runtime& runtime, const SourceFiles& input, const std::filesystem::path& result,
                 const LoadRisk& risk, RewriteReport& report) {
  const TrialLoad optimized = risk.can_optimize ? trial_load(runtime, result, Optimizer::kOn) : TrialLoad();
  if (optimized.loads()) return;
  // ONNX's inference does not see the constants around a subgraph, and the runtime's does.
  if (const TrialLoad plain = trial_load(runtime, result, Optimizer::kOff); plain.fails()) {
    if (try_input(runtime, input, Optimizer::kOff).fails()) return;
    if (risk.exposed_branches) fail_unloadable(plain.fault, risk, report);
    report.warnings.push_back(
        fmt::format("ONNX Runtime {} loads the input and not the result: {}. Find the pass with --only, and "
                    "please report it",
                    runtime.version(), gist_of(plain.fault)));
  } else if (optimized.fails() && !try_input(runtime, input, Optimizer::kOn).fails()) {
    report.warnings.push_back(fmt::format(
        "ONNX Runtime {}'s optimizer fails on the result and not on the input: {}. {} with the optimizer off",
        runtime.version(), gist_of(optimized.fault),
        risk.foldable_branch
            ? "Add --fold-constants, which removes an If whose condition is fixed, or load it"
            : "Load it"));
  }
}

}  // namespace onnx_rewrite
