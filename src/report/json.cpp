#include "report/json.h"

#include "onnx_rewrite/version.h"

namespace onnx_rewrite {
namespace {

Json json_of(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const Remark& remark : remarks) {
    Json entry{{"node", remark.node}, {"op", remark.op}, {"graph", remark.graph}, {"rule", remark.rule}};
    if (!remark.code.empty()) entry["code"] = remark.code;
    entry["detail"] = remark.detail;
    list.push_back(std::move(entry));
  }
  return list;
}

Json json_of(const Sketch& sketch) {
  Json boxes = Json::array();
  for (const Box& box : sketch)
    boxes.push_back({{"kind", box.kind}, {"label", box.label}, {"reads", box.reads}});
  return boxes;
}

Json json_of(const Example& example) {
  return {
      {"caption", example.caption}, {"before", json_of(example.before)}, {"after", json_of(example.after)}};
}

Json json_of(const PassReport& report) {
  return {{"name", report.pass->name},
          {"fidelity", fidelity_name(report.pass->fidelity)},
          {"applied", report.applied.size()},
          {"declined", json_of(report.declined)},
          {"rewrites", json_of(report.applied)},
          {"caveats", json_of(report.caveats)},
          {"example", report.example ? json_of(*report.example) : Json()},
          {"seconds", report.seconds}};
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json json_of(const RunRecord& run) {
  Json shapes = Json::object();
  for (const RunRecord::Input& input : run.inputs) shapes[input.name] = input.shape;
  return {{"label", run.label}, {"shapes", std::move(shapes)}};
}

Json json_of(const OutputDifference& output) {
  constexpr std::array<std::string_view, 3> kExcuses{"", "step", "sensitivity"};
  const Difference& difference = output.difference;
  return {{"name", output.name},
          {"passed", difference.fault.empty()},
          {"bound", output.bound},
          {"explained_by", text_or_null(kExcuses.at(static_cast<size_t>(output.excuse)))},
          {"bit_identical", difference.is_identical},
          {"max_absolute_error", difference.absolute},
          {"max_relative_error", difference.relative},
          {"cosine_similarity", difference.cosine}};
}

std::string_view status_name(Verification::Status status) {
  if (status == Verification::Status::kNotVerified) return "not-verified";
  return status == Verification::Status::kPassed ? "passed" : "mismatch";
}

Json json_of(const Finding& finding) {
  return {{"severity", severity_name(finding.basis.severity)},
          {"code", finding.code},
          {"detail", finding.detail},
          {"count", finding.count},
          {"nodes", finding.nodes},
          {"operators", finding.operators},
          {"fix", text_or_null(finding.fix)},
          {"fix_frees", finding.freed},
          {"source", finding.basis.source ? to_json(*finding.basis.source) : Json()}};
}

}  // namespace

Json start_report(std::string_view command, int exit_status, const std::optional<std::string>& error) {
  constexpr int kSchema = 1;
  return {{"schema", kSchema},
          {"version", version()},
          {"command", command},
          {"exit_status", exit_status},
          {"error", error ? Json(*error) : Json()}};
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
  for (const Finding& finding : report.findings) json["findings"].push_back(json_of(finding));
  return json;
}

Json to_json(const Verification& verification) {
  const bool has_run = verification.status != Verification::Status::kNotVerified;
  const bool has_passed = verification.status == Verification::Status::kPassed;
  Json json{{"status", status_name(verification.status)},
            {"reason", text_or_null(verification.reason)},
            {"bound", text_or_null(verification.bound)},
            {"bit_identical", has_passed && verification.overall().is_identical},
            {"first_differing_pass", text_or_null(verification.first_differing_pass)},
            {"first_differing_rule", text_or_null(verification.first_differing_rule)},
            {"first_differing_node", text_or_null(verification.first_differing_node)},
            {"first_differing_value", text_or_null(verification.first_differing_value)},
            {"inner_values", verification.inner_values},
            {"default_sessions", verification.default_sessions
                                     ? Json{{"passed", verification.default_sessions->fault.empty()},
                                            {"max_absolute_error", verification.default_sessions->absolute}}
                                     : Json()},
            {"branches_not_run", verification.branches_not_run},
            {"runtime_version", text_or_null(verification.runtime_version)},
            {"seed", has_run ? Json(verification.seed) : Json()},
            {"runs", Json::array()},
            {"outputs", Json::array()},
            {"bridged", verification.bridged},
            {"warnings", verification.warnings}};
  for (const RunRecord& run : verification.runs) json["runs"].push_back(json_of(run));
  for (const OutputDifference& output : verification.outputs) json["outputs"].push_back(json_of(output));
  return json;
}

Json to_json(const ModelFigures& figures) {
  const Statistics& statistics = figures.statistics;
  const Cost cost = figures.cost.value_or(Cost());
  const auto if_known = [](std::optional<uint64_t> count) { return count ? Json(*count) : Json(); };
  return {{"nodes", statistics.nodes},
          {"operators", statistics.operators},
          {"initializers", statistics.initializers},
          {"weight_bytes", statistics.weight_bytes},
          {"parameters", figures.cost ? Json(cost.parameters) : Json()},
          {"multiply_adds", if_known(cost.multiply_adds)},
          {"peak_activation_bytes", if_known(cost.peak_activation_bytes)},
          {"bytes", figures.bytes}};
}

void add_fields(const RewriteReport& rewrite, Json& report) {
  report["changed"] = rewrite.pipeline.changed();
  report["fidelity"] = fidelity_name(rewrite.pipeline.fidelity());
  report["pinned"] = Json::array();
  for (const PinnedInput& input : rewrite.pinned)
    report["pinned"].push_back({{"name", input.name}, {"type", input.type}});
  report["assumptions"] = Json::array();
  for (const AssumedRange& range : rewrite.pipeline.assumptions)
    report["assumptions"].push_back({{"input", range.input}, {"min", range.least}, {"max", range.most}});
  report["narrowed_inputs"] = rewrite.pipeline.narrowed_inputs;
  report["narrowed_outputs"] = rewrite.pipeline.narrowed_outputs;
  report["passes"] = Json::array();
  for (const PassReport& pass : rewrite.pipeline.passes) report["passes"].push_back(json_of(pass));
  report["before"] = rewrite.before ? to_json(*rewrite.before) : Json();
  report["after"] = rewrite.after ? to_json(*rewrite.after) : Json();
  report["verification"] = rewrite.verification ? to_json(*rewrite.verification) : Json();
  report["written"] = Json::array();
  for (const WrittenFile& file : rewrite.written) {
    report["written"].push_back({{"path", file.path.string()}, {"bytes", file.bytes}});
  }
  report["warnings"] = rewrite.warnings;
  report["suggestions"] = rewrite.pipeline.suggestions;
  report["timings"] = Json::object();
  for (const StageTime& time : rewrite.timings) report["timings"][time.stage] = time.seconds;
  report["target"] = rewrite.target ? to_json(*rewrite.target) : Json();
}

}  // namespace onnx_rewrite
