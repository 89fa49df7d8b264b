#include "report/summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

#include "interface/edits.h"
#include "report/layout.h"

namespace onnx_rewrite {
namespace {

/// Such as `2 graph-output, 1 malformed`, the most frequent first.
std::string counts_by(std::string Remark::* field, const std::vector<Remark>& remarks) {
  constexpr size_t kMostListed = 3;
  std::map<std::string_view, int> counts;
  for (const Remark& remark : remarks) ++counts[remark.*field];
  if (counts.size() == 1) return std::string(counts.begin()->first);
  std::vector<std::pair<std::string_view, int>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), &decltype(ranked)::value_type::second);
  std::vector<std::string> parts;
  for (const auto& [name, count] : std::views::take(ranked, kMostListed))
    parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("{}{}", fmt::join(parts, ", "), ranked.size() > kMostListed ? ", ..." : "");
}

std::string pass_text(const PassReport& report) {
  std::string text = fmt::format("{} applied", report.applied.size());
  if (std::ranges::any_of(report.applied, [&](const Remark& each) {
        return each.rule != report.pass->name && !each.rule.empty();
      }))
    text += fmt::format(" ({})", counts_by(&Remark::rule, report.applied));
  if (!report.caveats.empty())
    text += fmt::format(", {} with a caveat ({})", report.caveats.size(),
                        counts_by(&Remark::code, report.caveats));
  if (!report.declined.empty())
    text +=
        fmt::format(", {} declined ({})", report.declined.size(), counts_by(&Remark::code, report.declined));
  return text;
}

std::string verdict_text(const Verification& verification) {
  if (verification.status != Verification::Status::kPassed) return "different";
  const std::string runs = counted(verification.runs.size(), "run");
  const Difference worst = verification.overall();
  if (worst.is_identical) return fmt::format("verified: bit-identical in {}", runs);
  if (const auto excused = std::ranges::max_element(verification.outputs, {}, &OutputDifference::excuse);
      excused->excuse != Excuse::kNone) {
    return fmt::format("verified in {}: '{}' is off by up to {:.3g}, {}", runs, excused->name,
                       excused->difference.absolute,
                       excused->excuse == Excuse::kStep ? "from rounding before a step such as an ArgMax"
                                                        : "as the original is under other roundings");
  }
  if (verification.bound == fidelity_name(Fidelity::kLossy)) {
    return fmt::format("verified after a lossy pass: cosine similarity {:.6f}, largest error {:.3g} in {}",
                       worst.cosine, worst.absolute, runs);
  }
  return fmt::format("verified: largest error {:.3g} in {}, within the {} bound", worst.absolute, runs,
                     verification.bound);
}

/// What was compared beside the outputs with the optimizer off.
void add_coverage_rows(const Verification& verification, std::vector<Row>& rows) {
  std::vector<std::string> parts;
  if (verification.inner_values > 0) parts.push_back(counted(verification.inner_values, "inner value"));
  if (verification.default_sessions) parts.emplace_back("default sessions");
  if (!parts.empty()) rows.push_back({"also compared", fmt::format("{}", fmt::join(parts, ", "))});
  if (!verification.first_differing_value.empty())
    rows.push_back({"first to differ", fmt::format("'{}'", verification.first_differing_value)});
}

std::string difference_text(const Difference& difference) {
  if (difference.is_identical) return "bit-identical";
  std::string figures = fmt::format("largest error {:.3g}, relative {:.3g}, cosine similarity {:.6f}",
                                    difference.absolute, difference.relative, difference.cosine);
  if (difference.fault.empty()) return figures;
  return fmt::format("differs: {}", difference.absolute > 0 ? figures : "it " + difference.fault);
}

std::string results_text(const RewriteReport& report) {
  if (report.verification) return verdict_text(*report.verification);
  if (!report.pipeline.changed()) return "the same: no rewrite fired";
  switch (report.pipeline.fidelity()) {
    case Fidelity::kExact: return "bit-identical by construction";
    case Fidelity::kRounding: return "equal up to rounding, by construction";
    case Fidelity::kUnproven: return "unproven: a rule of yours fired. Add --verify";
    case Fidelity::kLossy: break;
  }
  return "different: a lossy pass fired";
}

void add_edit_rows(const PipelineReport& pipeline, std::vector<Row>& rows) {
  constexpr size_t kMostListed = 12;
  for (const PassReport& pass : pipeline.passes) {
    for (const Remark& edit : pass.applied | std::views::filter(is_edit_note) | std::views::take(kMostListed))
      rows.push_back(
          {"edited", fmt::format("{} {}", edit.op == "graph" ? "the graph" : node_text(edit), edit.detail)});
  }
}

void add_interface_rows(const PipelineReport& pipeline, std::vector<Row>& rows) {
  if (!pipeline.narrowed_inputs.empty())
    rows.push_back({"int32 inputs", fmt::format("{}", fmt::join(pipeline.narrowed_inputs, ", "))});
  if (!pipeline.narrowed_outputs.empty())
    rows.push_back({"int32 outputs", fmt::format("{}", fmt::join(pipeline.narrowed_outputs, ", "))});
  for (const AssumedRange& range : pipeline.assumptions)
    rows.push_back({"assumes", fmt::format("{} lies in [{}, {}]", range.input, range.least, range.most)});
}

std::string written_text(const std::vector<WrittenFile>& files) {
  if (files.empty()) return "nothing (dry run)";
  std::string model = files.back().path == "-" ? "standard output" : files.back().path.string();
  if (files.size() == 1) return model;
  const std::string first_data = files.front().path.filename().string();
  if (files.size() == 2) return fmt::format("{} and {}", model, first_data);
  return fmt::format("{} and {} data files, from {} on", model, files.size() - 1, first_data);
}

}  // namespace

std::string node_text(const Remark& remark) {
  return fmt::format("{} '{}'{}{}", remark.op, remark.node, remark.graph.empty() ? "" : " in ", remark.graph);
}

std::string summary(const RewriteReport& report) {
  std::vector<Row> rows;
  rows.reserve(report.pinned.size() + report.pipeline.passes.size());
  add_edit_rows(report.pipeline, rows);
  for (const PinnedInput& input : report.pinned)
    rows.push_back({"pinned", fmt::format("{} as {}", input.name, input.type)});
  for (const PassReport& pass : report.pipeline.passes) {
    if (!pass.applied.empty() || !pass.declined.empty())
      rows.push_back({std::string(pass.pass->name), pass_text(pass)});
  }
  const ModelFigures& before = *report.before;
  const ModelFigures& after = *report.after;
  rows.push_back({"nodes", fmt::format("{} -> {}", before.statistics.nodes, after.statistics.nodes)});
  rows.push_back({"size", fmt::format("{} -> {}", size_text(before.bytes), size_text(after.bytes))});
  add_interface_rows(report.pipeline, rows);
  rows.push_back({"results", results_text(report)});
  if (report.verification) add_coverage_rows(*report.verification, rows);
  rows.push_back({"wrote", written_text(report.written)});
  const std::vector<std::string>& suggestions = report.pipeline.suggestions;
  return table(rows) + (suggestions.empty() ? "" : suggestions.front() + '\n');
}

std::string summary(const Verification& verification) {
  std::vector<Row> rows;
  rows.reserve(verification.outputs.size() + 1);
  for (const OutputDifference& output : verification.outputs) {
    if (verification.is_complete || !output.difference.fault.empty())
      rows.push_back({fmt::format("output '{}'", output.name), difference_text(output.difference)});
  }
  if (!verification.bridged.empty())
    rows.push_back({"narrower in B", fmt::format("{}", fmt::join(verification.bridged, ", "))});
  rows.push_back({"results", verdict_text(verification)});
  add_coverage_rows(verification, rows);
  return table(rows);
}

std::string explanation(const PipelineReport& pipeline) {
  std::string text;
  for (const PassReport& report : pipeline.passes) {
    std::vector<Row> rows;
    const auto list = [&](const std::string& verdict, const std::vector<Remark>& remarks) {
      for (const Remark& remark : remarks) {
        const std::string code = remark.code.empty() ? "" : fmt::format(" [{}]", remark.code);
        const bool names_rule = !remark.rule.empty() && remark.rule != report.pass->name;
        rows.push_back({verdict, fmt::format("{}: {}{}{}", node_text(remark), remark.detail, code,
                                             names_rule ? fmt::format(" (rule {})", remark.rule) : "")});
      }
    };
    list("applied", report.applied);
    list("caveat", report.caveats);
    list("declined", report.declined);
    if (!rows.empty()) text += fmt::format("{}\n{}\n", report.pass->name, table(rows, "  "));
  }
  return text;
}

}  // namespace onnx_rewrite
