#include "job/loadable.h"

#include <optional>
#include <string>

#include "fail.h"
#include "io/writer.h"
#include "runtime/trial_load.h"

namespace onnx_rewrite {
namespace {

using Fault = std::optional<std::string>;

Fault inference_fault(const LoadedModel& loaded) {
  return encode_model(*loaded.model, CheckDepth::kFull).fault.get();
}

/// Its own files come first, since the way that they store a weight can decide it.
bool input_loads(const Runtime& runtime, const SourceFiles& input, Optimizer optimizer) {
  if (!input.model->is_from_stream() && !find_load_fault(runtime, input.model->path(), optimizer))
    return true;
  const LoadedModel loaded = load_model(input.model);
  const ScratchModel copy(encode_model(*loaded.model, CheckDepth::kNone), loaded.files);
  return !find_load_fault(runtime, copy.path(), optimizer);
}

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
  const bool is_decisive = risk.stated_sizes || (risk.exposed_branches && !risk.can_try);
  if (!is_decisive && !risk.untyped_calls) return;
  const Fault fault = inference_fault(rewritten);
  if (!fault || inference_fault(load_model(rewritten.files.model))) return;
  const bool lacks_a_type = risk.untyped_calls && fault->find("expected to have type") != std::string::npos;
  if (is_decisive && !lacks_a_type) fail_unloadable(*fault, risk, report);
  report.warnings.push_back(
      fmt::format("ONNX's full check fails on the result, since it cannot type a foreign operator in a "
                  "function: {}. Add --inline-functions",
                  gist_of(*fault)));
}

void try_loading(const Runtime& runtime, const SourceFiles& input, const std::filesystem::path& result,
                 const LoadRisk& risk, RewriteReport& report) {
  const Fault fault = find_load_fault(runtime, result, Optimizer::kOn);
  if (!fault) return;
  // ONNX's inference does not see the constants around a subgraph, and the runtime's does.
  if (const Fault plain = find_load_fault(runtime, result, Optimizer::kOff)) {
    if (!input_loads(runtime, input, Optimizer::kOff)) return;
    if (risk.exposed_branches) fail_unloadable(*plain, risk, report);
    report.warnings.push_back(
        fmt::format("ONNX Runtime {} loads the input and not the result: {}. Find the pass with --only, and "
                    "please report it",
                    runtime.version(), gist_of(*plain)));
  } else if (input_loads(runtime, input, Optimizer::kOn)) {
    report.warnings.push_back(fmt::format(
        "ONNX Runtime {}'s optimizer fails on the result and not on the input: {}. {} with the optimizer off",
        runtime.version(), gist_of(*fault),
        risk.fixed_branch ? "Add --fold-constants, which removes an If whose condition is fixed, or load it"
                          : "Load it"));
  }
}

}  // namespace onnx_rewrite
