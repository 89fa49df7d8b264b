#include "report/target_summary.h"

#include <fmt/ranges.h>

#include "report/layout.h"

namespace onnx_rewrite {
namespace {

std::string target_verdict_text(const TargetReport& report) {
  std::string verdict = "runs";
  if (report.has(Severity::kFails)) {
    verdict = "fails";
  } else if (report.has(Severity::kFallsBack)) {
    verdict = fmt::format("runs, with {} on {}", counted(report.fallback_nodes, "node"), report.fallback);
  }
  return fmt::format("{}: {} (by limits that were {})", report.name, verdict,
                     report.was_run ? "measured" : "read, not measured");
}

void add_finding_rows(const Finding& finding, std::vector<Row>& rows) {
  const Severity severity = finding.basis.severity;
  rows.push_back({std::string(severity == Severity::kFallsBack ? "falls back" : severity_name(severity)),
                  fmt::format("{} [{}]", finding.detail, finding.code)});
  if (finding.count > 0) {
    rows.push_back(
        {"", fmt::format("  {}: '{}'{}", counted(finding.count, "node"), fmt::join(finding.nodes, "', '"),
                         finding.count > finding.nodes.size() ? ", ..." : "")});
  }
  if (finding.fix.empty()) return;
  const std::string share =
      finding.freed < finding.count ? fmt::format(" (for {} of them)", finding.freed) : "";
  rows.push_back({"", fmt::format("  fix: {}{}", finding.fix, share)});
}

std::string transfer_text(const TargetReport& report) {
  return fmt::format(
      "{} to or from {}, of {}", counted(report.transfers, "tensor"), report.fallback,
      report.transfer_bytes ? size_text(*report.transfer_bytes) : "a size known only at run time");
}

}  // namespace

std::string summary(const TargetReport& report, std::span<const std::string_view> lossy_passes) {
  std::vector<Row> rows{{"target", target_verdict_text(report)}};
  for (const std::string_view pass : lossy_passes)
    rows.push_back(
        {"lossy",
         fmt::format(
             "the target turns on {0}, which changes results where it applies; --no-{0} leaves it out",
             pass)});
  for (const Finding& finding : report.findings) add_finding_rows(finding, rows);
  if (const auto& tensor = report.largest_tensor) {
    rows.push_back(
        {"largest tensor", fmt::format("'{}', {}{}", tensor->name, size_text(tensor->bytes),
                                       report.knows_all_sizes ? "" : ", among those of static size")});
  }
  if (report.transfers > 0) rows.push_back({"copied", transfer_text(report)});
  return table(rows);
}

}  // namespace onnx_rewrite
