#include "cli/json_report.h"
#include "cli/log.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/verify_flags.h"
#include "fail.h"
#include "job/interface_flaws.h"
#include "options/values.h"
#include "verify/verifier.h"

namespace onnx_rewrite::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  void declare_options(Parser& parser) override {
    parser.argument("A", original_, "The original: .onnx, .onnxtxt, or - for standard input");
    parser.argument("B", candidate_, "The model that should compute the same, up to rounding");
    flags_.declare_options(parser);
    parser.option(
        "--assume-range", "NAME:MIN,MAX",
        [this](const std::string& text) { ranges_.push_back(parse_assumed_range(text)); },
        "The values at which to test an integer input; repeatable");
  }

  std::vector<std::filesystem::path> protected_paths() const override { return {original_, candidate_}; }

  ExitStatus run(const Console& console) override {
    verify();
    for (const std::string& warning : verification_.warnings) log_warning(warning);
    if (!console.quiet) print(console.stream, summary(verification_));
    if (verification_.status == Verification::Status::kPassed) return ExitStatus::kDone;
    log_error(fmt::format("'{}' differs from '{}': {}", candidate_, original_, verification_.reason));
    return ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["original"] = original_;
    report["candidate"] = candidate_;
    report["verification"] = to_json(verification_);
  }

 private:
  void verify() {
    if (candidate_.empty()) {
      fail(ErrorKind::kUsage, "name two models, as in 'onnx-rewrite verify a.onnx b.onnx'. See --help");
    }
    if (original_ == "-" && candidate_ == "-") {
      fail(ErrorKind::kUsage, "only one model can come from standard input. Name a file for the other");
    }
    const LoadedModel original = load_repaired(open_model(original_));
    const LoadedModel candidate = load_repaired(open_model(candidate_));
    VerifyOptions options = flags_.options();
    options.ranges = ranges_;
    options.bridges_int32 = true;
    const Verifier verifier(Runtime(flags_.runtime()), original, *candidate.model, std::move(options));
    verification_ = verifier.check(candidate, Fidelity::kRounding, ModelRunner::Fallback::kCopy);
  }

  std::string original_;
  std::string candidate_;
  VerifyFlags flags_;
  AssumedRanges ranges_;
  Verification verification_;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace onnx_rewrite::cli
