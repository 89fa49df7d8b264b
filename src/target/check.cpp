#include "target/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "analysis/shapes/buffers.h"
#include "target/judge.h"
#include "target/pin_hint.h"
#include "target/uploads.h"

namespace onnx_rewrite {
namespace {

/// For each node that computes data, whether it falls back.
using Placement = std::unordered_map<const Node*, bool>;

void check_version(std::string_view what, int64_t version, const Limit<int64_t>& limit,
                   FindingList& findings) {
  if (!limit || version <= limit->value) return;
  findings.add(
      {"model-version", &limit->basis, limit->basis.severity,
       fmt::format("the model has {} {}, and the runtime loads up to {}", what, version, limit->value)},
      nullptr);
}

void measure_tensors(const Workload& workload, ShapeAnalysis& shapes, TargetReport& report) {
  const auto measure = [&](const Value* value) {
    if (!value) return;
    const std::optional<uint64_t> bytes = byte_size(shapes.of(*value));
    if (!bytes) report.knows_all_sizes = false;
    if (bytes && (!report.largest_tensor || *bytes > report.largest_tensor->bytes))
      report.largest_tensor = {std::string(value->name()), *bytes};
  };
  for (const auto& [node, kind] : workload.steps()) {
    if (kind != Workload::Kind::kData) continue;
    std::ranges::for_each(node->inputs(), measure);
    std::ranges::for_each(node->outputs(), measure);
  }
}

/// The model's inputs and outputs cross in any case, so they do not count.
void measure_transfers(const Placement& placement, ShapeAnalysis& shapes, TargetReport& report) {
  for (const auto& placed : placement) {
    const auto is_across = [&](const Use& use) {
      const auto reader = placement.find(use.node);
      return reader != placement.end() && reader->second != placed.second;
    };
    for (const Value* output : placed.first->outputs()) {
      if (!output || std::ranges::none_of(output->uses(), is_across)) continue;
      ++report.transfers;
      const std::optional<uint64_t> bytes = byte_size(shapes.of(*output));
      report.transfer_bytes =
          bytes && report.transfer_bytes ? std::optional(*report.transfer_bytes + *bytes) : std::nullopt;
    }
  }
}

}  // namespace

bool TargetReport::has(Severity severity) const {
  return std::ranges::any_of(findings,
                             [&](const Finding& finding) { return finding.basis.severity == severity; });
}

std::string_view TargetReport::verdict() const {
  if (has(Severity::kFails)) return severity_name(Severity::kFails);
  return has(Severity::kFallsBack) ? severity_name(Severity::kFallsBack) : "runs";
}

TargetReport check_target(const Model& model, const Profile& profile) {
  // A runtime believes what a model states about operators that it cannot infer, too.
  ShapeAnalysis shapes(model, ShapeAnalysis::Trust::kShapesToo);
  const Judge judge(model, profile, shapes);

  FindingList findings;
  check_version("opset", model.graph().opset(), profile.limits.max_opset, findings);
  check_version("IR version", model.header().ir_version, profile.limits.max_ir_version, findings);
  Placement placement;
  for (const Workload::Step& step : judge.workload().steps()) {
    bool falls_back = false;
    for (const Objection& objection : judge.objections_to(*step.node)) {
      if (objection.severity == Severity::kFallsBack && std::exchange(falls_back, true)) continue;
      findings.add(objection, step.node);
    }
    if (step.kind == Workload::Kind::kData) placement[step.node] = falls_back;
  }
  for (const UploadRace& race : find_upload_races(judge, shapes)) {
    const Basis& basis = profile.limits.ordered_uploads->basis;
    findings.add(
        {"upload-race", &basis, basis.severity,
         fmt::format("its result may overwrite another tensor on the way from {}", profile.fallback)},
        race.upload->producer());
  }

  TargetReport report{profile.name, profile.fallback, profile.was_run, findings.sorted(), placement.size()};
  report.fallback_nodes = std::ranges::count(placement, true, &Placement::value_type::second);
  for (Finding& finding : report.findings) {
    if (!finding.pins_cure) continue;
    finding.fix = pin_hint(model);
    finding.freed = finding.count;
  }
  measure_tensors(judge.workload(), shapes, report);
  measure_transfers(placement, shapes, report);
  return report;
}

}  // namespace onnx_rewrite
