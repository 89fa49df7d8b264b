#include "cli/json_report.h"

namespace onnx_rewrite::cli {
namespace {

Json to_json(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const Remark& remark : remarks) {
    Json entry{{"node", remark.node}, {"op", remark.op}, {"graph", remark.graph}};
    if (!remark.code.empty()) entry["code"] = remark.code;
    entry["detail"] = remark.detail;
    list.push_back(std::move(entry));
  }
  return list;
}

Json to_json(const PassReport& report) {
  return {{"name", report.pass->name},
          {"fidelity", fidelity_name(report.pass->fidelity)},
          {"applied", report.applied.size()},
          {"declined", to_json(report.declined)},
          {"rewrites", to_json(report.applied)},
          {"caveats", to_json(report.caveats)},
          {"seconds", report.seconds}};
}

}  // namespace

Json to_json(const ModelFigures& figures) {
  const Statistics& statistics = figures.statistics;
  return {{"nodes", statistics.nodes},
          {"operators", statistics.operators},
          {"initializers", statistics.initializers},
          {"weight_bytes", statistics.weight_bytes},
          {"bytes", figures.bytes}};
}

void add_fields(const RewriteReport& rewrite, Json& report) {
  report["changed"] = rewrite.pipeline.changed();
  report["fidelity"] = fidelity_name(rewrite.pipeline.fidelity());
  report["passes"] = Json::array();
  for (const PassReport& pass : rewrite.pipeline.passes) report["passes"].push_back(to_json(pass));
  report["before"] = rewrite.before ? to_json(*rewrite.before) : Json();
  report["after"] = rewrite.after ? to_json(*rewrite.after) : Json();
  report["written"] = Json::array();
  for (const WrittenFile& file : rewrite.written) {
    report["written"].push_back({{"path", file.path.string()}, {"bytes", file.bytes}});
  }
  report["warnings"] = rewrite.warnings;
  report["timings"] = Json::object();
  for (const StageTime& time : rewrite.timings) report["timings"][time.stage] = time.seconds;
}

}  // namespace onnx_rewrite::cli
