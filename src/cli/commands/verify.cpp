#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "cli/progress_bar.h"
#include "fail.h"
#include "job/interface_flaws.h"
#include "report/json.h"
#include "report/summary.h"
#include "verify/verifier.h"

namespace onnx_rewrite::cli {
namespace {

Verification verify_files(const std::string& original_path, const std::string& candidate_path,
                          const ResolvedSettings& settings) {
  if (candidate_path.empty())
    fail(ErrorKind::kUsage, "name two models, as in 'onnx-rewrite verify a.onnx b.onnx'. See --help");
  if (original_path == "-" && candidate_path == "-")
    fail(ErrorKind::kUsage, "only one model can come from standard input. Name a file for the other");
  LoadedModel original = load_repaired(open_model(original_path));
  const LoadedModel candidate = load_repaired(open_model(candidate_path));
  VerifyOptions options = settings.verify_options;
  options.bridges_types = true;
  ProgressBar bar(!settings.quiet);
  options.show_progress = [&](std::string_view activity) { bar.show(activity); };
  const Verifier verifier(Runtime(settings.request.pass_options.runtime), std::move(original),
                          *candidate.model, options);
  const auto values = settings.trusts_names ? Promise::Values::kKept : Promise::Values::kUnknown;
  return verifier.verify(candidate, {Fidelity::kRounding, values, /*pins_on_purpose=*/false},
                         ModelRunner::Fallback::kCopy);
}

class VerifyCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    verification_ = verify_files(call.arguments[0], call.arguments[1], call.settings);
    std::ranges::for_each(verification_.warnings, log_warning);
    call.show(summary(verification_));
    if (verification_.status == Verification::Status::kPassed) return ExitStatus::kDone;
    log_error(fmt::format("'{}' differs from '{}': {}", call.arguments[1], call.arguments[0],
                          verification_.reason));
    return ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["original"] = call.arguments[0];
    report["candidate"] = call.arguments[1];
    report["verification"] = to_json(verification_);
  }

 private:
  Verification verification_;
};

}  // namespace

CommandSpec verify_command() {
  return {"verify",
          "verify A B",
          "Run two models and compare their results",
          kForVerify,
          {{"A", "The original: .onnx, .onnxtxt, or - for standard input"},
           {"B", "The model that should compute the same, up to rounding"}},
          make_command<VerifyCommand>};
}

}  // namespace onnx_rewrite::cli
