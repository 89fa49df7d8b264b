#include "cli/target_flags.h"

#include "cli/log.h"
#include "cli/pass_selection.h"
#include "fail.h"
#include "target/load.h"

namespace onnx_rewrite::cli {

void TargetFlags::declare_options(Parser& parser, const std::string& purpose) {
  const auto set_target = [this](const std::string& text) {
    if (target_ && target_ != text)
      fail(ErrorKind::kUsage, "'{}' is a second target. Run once for each", text);
    target_ = text;
  };
  parser.start_group("Target");
  parser.option("--target", "NAME|FILE", set_target, purpose + ". 'onnx-rewrite targets' lists them");
  parser.flag("--fail-on-fallback", fail_on_fallback_, "Exit 1 if the target would run a node on the CPU");
}

const Profile* TargetFlags::load() {
  if (!target_) {
    if (fail_on_fallback_)
      fail(ErrorKind::kUsage, "--fail-on-fallback is for --target. Add that, or leave it out");
    return nullptr;
  }
  profile_ = load_profile(*target_);
  PassSelection().adopt(*profile_);  // So that a command that runs no pass finds their mistakes too.
  return &*profile_;
}

bool TargetFlags::accepts(const TargetReport& report) const {
  if (report.has(Severity::kFails)) {
    const Finding& worst = report.findings.front();
    log_error(fmt::format("the model will fail on {}. {}{}{}", report.name, worst.detail,
                          worst.fix.empty() ? "" : ". Rewrite it with ", worst.fix));
    return false;
  }
  if (!report.has(Severity::kFallsBack)) return true;
  const std::string fallback = fmt::format("{} of {} nodes will fall back from {} to {}",
                                           report.fallback_nodes, report.nodes, report.name, report.fallback);
  if (fail_on_fallback_) {
    log_error(fallback + ", and --fail-on-fallback is set");
  } else {
    log_warning(fallback);
  }
  return !fail_on_fallback_;
}

}  // namespace onnx_rewrite::cli
