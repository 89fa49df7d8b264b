#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "fail.h"
#include "io/file/paths.h"
#include "report/json.h"
#include "report/summary.h"
#include "report/target_summary.h"

namespace onnx_rewrite::cli {
namespace {

void log_unmet_limits(std::string_view pass, std::span<const Remark> unmet) {
  constexpr size_t kMostListed = 10;
  for (const Remark& remark : unmet.first(std::min(kMostListed, unmet.size())))
    log_error(fmt::format("{} is still over the limit of {}: {}", node_text(remark), pass, remark.detail));
  if (unmet.size() > kMostListed)
    log_error(fmt::format("so are {} more, which --explain lists", unmet.size() - kMostListed));
}

class RewriteCommand final : public Command {
 public:
  using Command::Command;

  bool writes_model_to_stdout() const override { return is_standard_output(output()) && !is_dry_run(); }

  ExitStatus run() override {
    require_paths();
    report_.warnings = call.settings.warnings;
    run_job();
    std::ranges::for_each(report_.warnings, log_warning);
    if (report_.verification) std::ranges::for_each(report_.verification->warnings, log_warning);
    print_results();
    for (const PassReport& pass : report_.pipeline.passes)
      log_unmet_limits(pass.pass->name, call.settings.unmet_limits(pass));
    if (call.settings.fail_if_changed && report_.pipeline.changed())
      log_error("a rewrite fired, and --fail-if-changed is set");
    if (report_.target) log_target_verdict(*report_.target, call.settings);
    return call.settings.accepts(report_) ? ExitStatus::kDone : ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["input"] = input();
    report["output"] = output().empty() ? Json() : Json(output());
    report["dry_run"] = is_dry_run();
    add_fields(report_, report);
  }

 private:
  const std::string& input() const { return call.arguments[0]; }
  const std::string& output() const { return call.arguments[1]; }
  bool is_dry_run() const { return call.settings.request.dry_run; }

  void require_paths() const {
    if (input().empty())
      fail(ErrorKind::kUsage, "name a model, as in 'onnx-rewrite in.onnx out.onnx'. See --help");
    if (output().empty() && !is_dry_run())
      fail(ErrorKind::kUsage, "name an output after '{}', or pass --dry-run. See --help", input());
    if (writes_model_to_stdout() && is_terminal(stdout)) {
      fail(ErrorKind::kUsage,
           "standard output is a terminal, and a model is binary. Redirect it, or name a file");
    }
  }

  void run_job() {
    RewriteRequest request = call.settings.request;
    request.input = input();
    request.save.path = output();
    ProgressBar bar(!call.settings.quiet);
    if (request.verify)
      request.verify->show_progress = [&](std::string_view activity) { bar.show(activity); };
    const auto stage_done = [&](const StageTime& time) {
      bar.erase();
      log_detail(fmt::format("{} took {:.3f} s", time.stage, time.seconds));
    };
    run_rewrite(request, report_,
                {stage_done, [&](uint64_t done, uint64_t total) { bar.update(done, total); }});
  }

  /// A failure to print is only a warning: the output is in place by now, and an error would say it is not.
  void print_results() const {
    try {
      if (call.settings.explain) print(call.stream, explanation(report_.pipeline));
      call.show(summary(report_));
      if (report_.target) call.show('\n' + summary(*report_.target, call.settings.choice.lossy_by_target()));
    } catch (const Error& error) {
      if (is_dry_run()) throw;
      log_warning(error.what());
    }
  }

  RewriteReport report_;
};

}  // namespace

CommandSpec rewrite_command() {
  return {"rewrite",
          "IN OUT [options]",
          "Rewrite a model so that it runs on its back end",
          kForRewrite,
          {{"IN", kModelHelp}, {"OUT", "The result. It may be IN, or - for standard output"}},
          make_command<RewriteCommand>};
}

}  // namespace onnx_rewrite::cli
