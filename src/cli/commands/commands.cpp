#include "cli/commands/commands.h"

#include "cli/log.h"
#include "fail.h"
#include "report/layout.h"

namespace onnx_rewrite::cli {

LoadedModel load_argument(const std::string& path) {
  if (path.empty()) fail(ErrorKind::kUsage, "name a model. See --help");
  return load_model(open_model(path));
}

void log_target_verdict(const TargetReport& report, const ResolvedSettings& settings) {
  if (report.has(Severity::kFails)) {
    const Finding& worst = report.findings.front();
    log_error(fmt::format("the model will fail on {}. {}{}{}", report.name, worst.detail,
                          worst.fix.empty() ? "" : ". Rewrite it with ", worst.fix));
  } else if (report.has(Severity::kFallsBack)) {
    const std::string fallback =
        fmt::format("{} will fall back from {} to {}", counted(report.fallback_nodes, "node"), report.name,
                    report.fallback);
    settings.fail_on_fallback ? log_error(fallback + ", and --fail-on-fallback is set")
                              : log_warning(fallback);
  }
}

}  // namespace onnx_rewrite::cli
