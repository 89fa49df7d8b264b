#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "cli/json_report.h"
#include "cli/log.h"
#include "cli/parser.h"
#include "cli/pass_selection.h"
#include "cli/pin_flags.h"
#include "cli/progress_bar.h"
#include "cli/summary.h"
#include "cli/target_flags.h"
#include "cli/target_report.h"
#include "cli/terminal.h"
#include "cli/verify_flags.h"
#include "fail.h"
#include "io/file/paths.h"
#include "options/values.h"

namespace onnx_rewrite::cli {
namespace {

ExternalData parse_external_data(const std::string& text) {
  using enum ExternalData;
  const std::map<std::string, ExternalData> modes{
      {"auto", kAuto}, {"always", kAlways}, {"never", kNever}, {"reuse", kReuse}};
  const auto mode = modes.find(absl::AsciiStrToLower(text));
  if (mode == modes.end()) fail(ErrorKind::kUsage, "'{}' is none of auto, always, never and reuse", text);
  return mode->second;
}

void log_unmet_limits(const PassReport& report) {
  constexpr size_t kMostListed = 10;
  if (!report.pass->enforces_limit) return;
  for (const Remark& remark :
       std::span(report.declined).first(std::min(kMostListed, report.declined.size()))) {
    log_error(fmt::format("{} is still over the limit of {}: {}", node_text(remark), report.pass->name,
                          remark.detail));
  }
  if (report.declined.size() > kMostListed) {
    log_error(fmt::format("so are {} more, which --explain lists", report.declined.size() - kMostListed));
  }
}

class RewriteCommand final : public Command {
 public:
  void declare_options(Parser& parser) override {
    parser.argument("IN", input_, "A model: .onnx, .onnxtxt, or - for standard input");
    parser.argument("OUT", output_, "The result. It may be IN, or - for standard output");
    parser.flag("--explain", explain_, "List every rewrite made and every candidate declined");
    parser.flag("--dry-run", request_.dry_run, "Do everything except the write; OUT may be left out");
    target_.declare_options(parser, "Run the passes that a back end needs, then check the result against it");
    selection_.declare_options(parser);
    declare_pin_options(parser, request_.pins);
    declare_storage_options(parser);
    parser.start_group("Checks");
    parser.flag("--full-check", full_check_, "Add strict shape inference to the ONNX check");
    parser.flag("--skip-check", skip_check_, "Leave the ONNX check out");
    parser.flag("--fail-if-changed", fail_if_changed_, "Exit 1 if any rewrite fires");
    parser.start_group("Verification");
    parser.flag("--verify", verify_, "Run both models in ONNX Runtime, and write only if they agree");
    verify_flags_.declare_options(parser);
  }

  std::vector<std::filesystem::path> protected_paths() const override {
    return {input_, output_, target_.path()};
  }
  bool writes_model_to_stdout() const override { return is_standard_output(output_) && !request_.dry_run; }

  ExitStatus run(const Console& console) override {
    complete_request();
    request_.reports = console.reports;
    run_job(console);
    for (const std::string& warning : report_.warnings) log_warning(warning);
    if (report_.verification) std::ranges::for_each(report_.verification->warnings, log_warning);
    print_results(console);
    return verdict();
  }

  void describe(Json& report) const override {
    report["input"] = input_;
    report["output"] = output_.empty() ? Json() : Json(output_);
    report["dry_run"] = request_.dry_run;
    add_fields(report_, report);
    report["target"] = report_.target ? to_json(*report_.target) : Json();
  }

 private:
  void declare_storage_options(Parser& parser) {
    SaveOptions& save = request_.save;
    parser.start_group("Data files");
    parser.option(
        "--external-data", "auto|always|never|reuse",
        [&save](const std::string& text) { save.external_data = parse_external_data(text); },
        "auto (default): if the input has them or the output is over 2 GB; always; never; reuse: point at "
        "the input's");
    parser.option(
        "--data-name", "NAME", [&save](const std::string& text) { save.data_name = text; },
        "The data file's name (default: like the input's, or OUT.data)");
    parser.option(
        "--max-shard-size", "BYTES",
        [&save](const std::string& text) { save.max_shard_size = parse_size(text); },
        "Start a new data file at this size, such as 500MB or 1GiB");
  }

  void complete_request() {
    if (input_.empty())
      fail(ErrorKind::kUsage, "name a model, as in 'onnx-rewrite in.onnx out.onnx'. See --help");
    if (output_.empty() && !request_.dry_run) {
      fail(ErrorKind::kUsage, "name an output after '{}', or pass --dry-run. See --help", input_);
    }
    if (full_check_ && skip_check_)
      fail(ErrorKind::kUsage, "--full-check and --skip-check contradict each other. Leave one out");
    if (writes_model_to_stdout() && is_terminal(stdout)) {
      fail(ErrorKind::kUsage,
           "standard output is a terminal, and a model is binary. Redirect it, or name a file");
    }
    if (!verify_ && !verify_flags_.given_option().empty()) {
      fail(ErrorKind::kUsage, "{} is for --verify. Add that, or leave it out", verify_flags_.given_option());
    }
    if (verify_) request_.verify = verify_flags_.options();
    request_.input = input_;
    request_.save.path = output_;
    if (const Profile* target = target_.load()) selection_.adopt(*target);
    request_.passes = selection_.passes();
    report_.warnings = selection_.warnings();
    request_.pass_options = selection_.options();
    request_.pass_options.runtime = verify_flags_.runtime();
    if (full_check_) request_.check = CheckDepth::kFull;
    if (skip_check_) request_.check = CheckDepth::kNone;
  }

  void run_job(const Console& console) {
    ProgressBar bar(!console.quiet);
    const auto stage_done = [&](const StageTime& time) {
      bar.erase();
      log_detail(fmt::format("{} took {:.3f} s", time.stage, time.seconds));
    };
    run_rewrite(request_, report_,
                {stage_done, [&](uint64_t done, uint64_t total) { bar.update(done, total); }});
  }

  /// The output is in place by now, which a failing exit status would deny.
  void print_results(const Console& console) const {
    try {
      if (explain_) print(console.stream, explanation(report_.pipeline));
      if (console.quiet) return;
      print(console.stream, summary(report_));
      if (report_.target)
        print(console.stream, '\n' + summary(*report_.target, selection_.lossy_by_target()));
    } catch (const Error& error) {
      if (request_.dry_run) throw;
      log_warning(error.what());
    }
  }

  ExitStatus verdict() const {
    std::ranges::for_each(report_.pipeline.passes, log_unmet_limits);
    const bool changed_against_wish = fail_if_changed_ && report_.pipeline.changed();
    if (changed_against_wish) log_error("a rewrite fired, and --fail-if-changed is set");
    const bool suits_target = !report_.target || target_.accepts(*report_.target);
    const bool is_met = report_.pipeline.meets_limits() && suits_target && !changed_against_wish;
    return is_met ? ExitStatus::kDone : ExitStatus::kNotMet;
  }

  std::string input_;
  std::string output_;
  bool explain_ = false;
  bool full_check_ = false;
  bool skip_check_ = false;
  bool fail_if_changed_ = false;
  bool verify_ = false;
  VerifyFlags verify_flags_;
  TargetFlags target_;
  PassSelection selection_;
  RewriteRequest request_;
  RewriteReport report_;
};

}  // namespace

std::unique_ptr<Command> make_rewrite_command() { return std::make_unique<RewriteCommand>(); }

}  // namespace onnx_rewrite::cli
