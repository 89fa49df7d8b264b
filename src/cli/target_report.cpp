#include "cli/target_report.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace onnx_rewrite::cli {
namespace {

std::string target_verdict_text(const TargetReport& report) {
  std::string verdict = "runs";
  if (report.has(Severity::kFails)) {
    verdict = "fails";
  } else if (report.has(Severity::kFallsBack)) {
    verdict =
        fmt::format("runs, with {} of {} nodes on {}", report.fallback_nodes, report.nodes, report.fallback);
  }
  return fmt::format("{}: {} (by limits that were {})", report.name, verdict,
                     report.was_run ? "measured" : "read, not measured");
}

void add_finding_rows(const Finding& finding, std::vector<Row>& rows) {
  const Severity severity = finding.basis.severity;
  rows.push_back({std::string(severity == Severity::kFallsBack ? "falls back" : severity_name(severity)),
                  fmt::format("{} [{}]", finding.detail, finding.code)});
  if (finding.count > 0) {
    rows.push_back({"", fmt::format("  {} node{}: '{}'{}", finding.count, finding.count == 1 ? "" : "s",
                                    fmt::join(finding.nodes, "', '"),
                                    finding.count > finding.nodes.size() ? ", ..." : "")});
  }
  if (finding.fix.empty()) return;
  const std::string share =
      finding.freed < finding.count ? fmt::format(" (for {} of them)", finding.freed) : "";
  rows.push_back({"", fmt::format("  fix: {}{}", finding.fix, share)});
}

std::string transfer_text(const TargetReport& report) {
  return fmt::format(
      "{} tensor{} to or from {}, of {}", report.transfers, report.transfers == 1 ? "" : "s", report.fallback,
      report.transfer_bytes ? size_text(*report.transfer_bytes) : "a size known only at run time");
}

Json finding_json(const Finding& finding) {
  return {{"severity", severity_name(finding.basis.severity)},
          {"code", finding.code},
          {"detail", finding.detail},
          {"count", finding.count},
          {"nodes", finding.nodes},
          {"operators", finding.operators},
          {"fix", finding.fix.empty() ? Json() : Json(finding.fix)},
          {"fix_frees", finding.freed},
          {"source", finding.basis.source ? to_json(*finding.basis.source) : Json()}};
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

Json to_json(const Source& source) {
  return {{"what", source.what}, {"version", source.version}, {"evidence", evidence_name(source.was_run)}};
}

Json to_json(const TargetReport& report) {
  const auto& tensor = report.largest_tensor;
  Json json{{"name", report.name},
            {"verdict", report.verdict()},
            {"evidence", evidence_name(report.was_run)},
            {"fallback", report.fallback},
            {"nodes", report.nodes},
            {"fallback_nodes", report.fallback_nodes},
            {"findings", Json::array()},
            {"largest_tensor", tensor ? Json{{"name", tensor->name}, {"bytes", tensor->bytes}} : Json()},
            {"all_sizes_known", report.knows_all_sizes},
            {"cpu_transfers", report.transfers},
            {"cpu_transfer_bytes", report.transfer_bytes ? Json(*report.transfer_bytes) : Json()}};
  for (const Finding& finding : report.findings) json["findings"].push_back(finding_json(finding));
  return json;
}

}  // namespace onnx_rewrite::cli
