#include "report/page/page.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

namespace onnx_rewrite {
namespace {

/// A page stays quick to open on a model with 100,000 rewrites.
constexpr size_t kMostRows = 100;

/// Null if the report does not have it: the fields depend on the command, and on how far it got.
const Json& field(const Json& object, std::string_view name) {
  static const Json absent;
  return object.contains(name) ? object[name] : absent;
}

std::string text_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_number()) return value.dump();
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(text_of(item));
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string bytes_text(const Json& bytes) { return bytes.is_null() ? "" : size_text(bytes.get<uint64_t>()); }

std::string large_number_text(const Json& count) {
  return count.is_null() ? "" : count_text(count.get<uint64_t>());
}

struct Column {
  std::string heading;
  std::string_view field;
};

Table table_of(const Json& list, const std::vector<Column>& columns) {
  Table table;
  for (const Column& column : columns) table.head.push_back(column.heading);
  for (size_t i = 0; i < std::min(list.size(), kMostRows); ++i) {
    Row& row = table.rows.emplace_back();
    for (const Column& column : columns) row.push_back(text_of(field(list[i], column.field)));
  }
  if (list.size() > kMostRows)
    table.rows.push_back({fmt::format("and {} more, which the JSON report lists", list.size() - kMostRows)});
  return table;
}

void add_fact(Table& facts, std::string name, std::string value) {
  if (!value.empty()) facts.rows.push_back({std::move(name), std::move(value)});
}

/// `inspect` has one model, and a rewrite two.
const Json& first_figures(const Json& report) {
  return field(report, report.contains("model") ? "model" : "before");
}

std::string change_text(const Json& report, std::string_view figure, std::string (*show)(const Json&)) {
  const std::string before = show(field(first_figures(report), figure));
  const std::string after = show(field(field(report, "after"), figure));
  return after.empty() ? before : fmt::format("{} → {}", before.empty() ? "unknown" : before, after);
}

Section overview_of(const Json& report) {
  Table facts;
  add_fact(facts, "Error", text_of(report["error"]));
  add_fact(facts, "Candidate", text_of(field(report, "candidate")));
  for (const Json& file : field(report, "written")) add_fact(facts, "Wrote", text_of(file["path"]));
  add_fact(facts, "Valid", text_of(field(report, "valid")));
  for (const Json& input : field(report, "pinned"))
    add_fact(facts, "Pinned", fmt::format("{} as {}", text_of(input["name"]), text_of(input["type"])));
  for (const Json& range : field(report, "assumptions")) {
    add_fact(facts, "Assumes",
             fmt::format("{} from {} to {}", text_of(range["input"]), text_of(range["min"]),
                         text_of(range["max"])));
  }
  add_fact(facts, "Nodes", change_text(report, "nodes", text_of));
  add_fact(facts, "Size", change_text(report, "bytes", bytes_text));
  add_fact(facts, "Parameters", change_text(report, "parameters", large_number_text));
  add_fact(facts, "Multiply-adds", change_text(report, "multiply_adds", large_number_text));
  add_fact(facts, "Peak of activations", change_text(report, "peak_activation_bytes", bytes_text));
  if (!field(report, "after").is_null()) add_fact(facts, "Fidelity", text_of(report["fidelity"]));
  for (const Json& problem : field(report, "problems")) add_fact(facts, "Problem", text_of(problem));
  for (const Json& warning : field(report, "warnings")) add_fact(facts, "Warning", text_of(warning));
  for (const Json& hint : field(report, "suggestions")) add_fact(facts, "Suggestion", text_of(hint));
  return {.blocks = {std::move(facts)}};
}

Section target_section(const Json& target) {
  Table facts;
  add_fact(facts, "Verdict", text_of(target["verdict"]));
  add_fact(facts, "Evidence", text_of(target["evidence"]));
  if (const Json& largest = target["largest_tensor"]; !largest.is_null())
    add_fact(facts, "Largest tensor",
             fmt::format("{} ({})", bytes_text(largest["bytes"]), text_of(largest["name"])));
  add_fact(facts, "Copied to or from the CPU", bytes_text(target["cpu_transfer_bytes"]));
  return {fmt::format("Target {}", text_of(target["name"])),
          {std::move(facts), table_of(target["findings"], {{"Effect", "severity"},
                                                           {"Count", "count"},
                                                           {"Cause", "detail"},
                                                           {"Such as", "nodes"},
                                                           {"Fix", "fix"}})}};
}

Section verification_section(const Json& verification) {
  Table facts;
  add_fact(facts, "Status", text_of(verification["status"]));
  add_fact(facts, "Reason", text_of(verification["reason"]));
  add_fact(facts, "First pass that differs", text_of(verification["first_differing_pass"]));
  add_fact(facts, "First value that differs", text_of(verification["first_differing_value"]));
  add_fact(facts, "Inner values compared", text_of(verification["inner_values"]));
  add_fact(facts, "Bound", text_of(verification["bound"]));
  add_fact(facts, "ONNX Runtime", text_of(verification["runtime_version"]));
  for (const Json& warning : verification["warnings"]) add_fact(facts, "Warning", text_of(warning));
  return {"Verification",
          {std::move(facts), table_of(verification["outputs"], {{"Output", "name"},
                                                                {"Passed", "passed"},
                                                                {"Same bits", "bit_identical"},
                                                                {"Largest error", "max_absolute_error"},
                                                                {"Relative", "max_relative_error"},
                                                                {"Cosine", "cosine_similarity"}})}};
}

Section operators_section(const Json& before, const Json& after) {
  std::map<std::string, OperatorCount> counts;
  for (const auto& [op, count] : before.items()) counts[op].before = count.get<int64_t>();
  for (const auto& [op, count] : after.items()) counts[op].after = count.get<int64_t>();
  Chart chart;
  for (const auto& [op, count] : counts)
    chart.push_back({op, count.before, after.is_null() ? count.after : count.after.value_or(0)});
  std::ranges::stable_sort(chart, std::greater(), [](const OperatorCount& count) {
    return std::max(count.before, count.after.value_or(0));
  });
  return {"Operators", {std::move(chart)}};
}

std::map<std::string, Json> grouped_by(std::string_view key, const Json& remarks) {
  std::map<std::string, Json> groups;
  for (const Json& remark : remarks) groups[text_of(remark[key])].push_back(remark);
  return groups;
}

std::string counts_text(std::string_view key, const Json& remarks) {
  Json counts;
  for (const auto& [name, group] : grouped_by(key, remarks))
    counts.push_back(fmt::format("{} {}", group.size(), name));
  return text_of(counts);
}

/// Without the passes that had nothing to do.
Section passes_section(const Json& passes) {
  Table table{{"Pass", "Fidelity", "Applied", "Rules", "Declined", "Caveats"}};
  for (const Json& pass : passes) {
    if (pass["rewrites"].empty() && pass["declined"].empty()) continue;
    table.rows.push_back({text_of(pass["name"]), text_of(pass["fidelity"]), text_of(pass["applied"]),
                          counts_text("rule", pass["rewrites"]), counts_text("code", pass["declined"]),
                          counts_text("code", pass["caveats"])});
  }
  if (table.rows.empty()) return {};
  return {"Passes", {std::move(table)}};
}

Sketch sketch_from(const Json& boxes) {
  Sketch sketch;
  for (const Json& box : boxes)
    sketch.push_back({text_of(box["kind"]), text_of(box["label"]), box["reads"].get<std::vector<size_t>>()});
  return sketch;
}

Example example_from(const Json& example) {
  return {text_of(example["caption"]), sketch_from(example["before"]), sketch_from(example["after"])};
}

Section pass_section(const Json& pass) {
  Section section{.heading = text_of(pass["name"])};
  const auto add_list = [&](const Json& remarks, std::string_view verdict) {
    if (remarks.empty()) return;
    section.blocks.emplace_back(
        Folded{fmt::format("{} {}", remarks.size(), verdict), table_of(remarks, {{"Node", "node"},
                                                                                 {"Operator", "op"},
                                                                                 {"Graph", "graph"},
                                                                                 {"Rule", "rule"},
                                                                                 {"Detail", "detail"}})});
  };
  if (!pass["example"].is_null()) section.blocks.emplace_back(example_from(pass["example"]));
  add_list(pass["rewrites"], "applied");
  for (const auto& [code, group] : grouped_by("code", pass["declined"])) add_list(group, "declined: " + code);
  for (const auto& [code, group] : grouped_by("code", pass["caveats"]))
    add_list(group, "with a caveat: " + code);
  return section;
}

Section interface_section(const Json& model) {
  return {"Interface",
          {table_of(model["inputs"], {{"Input", "name"}, {"Type", "type"}}),
           table_of(model["outputs"], {{"Output", "name"}, {"Type", "type"}})}};
}

/// What `passes`, `rules` and `targets` list.
Section listing_section(const Json& entries, std::string_view command) {
  std::vector<Column> columns{{"Name", "name"}, {"Summary", "summary"}};
  if (command == "rules") columns.insert(columns.begin() + 1, {{"Pass", "pass"}, {"Fidelity", "fidelity"}});
  return {.blocks = {table_of(entries, columns)}};
}

std::vector<Section> sections_of(const Json& report) {
  const std::string command = text_of(report["command"]);
  std::vector<Section> sections{overview_of(report)};
  const auto add = [&](const Json& part, Section (*make)(const Json&)) {
    if (!part.empty()) sections.push_back(make(part));
  };
  if (report.contains(command)) return {sections.front(), listing_section(report[command], command)};
  const Json& passes = field(report, "passes");
  add(field(report, "target"), target_section);
  add(field(report, "verification"), verification_section);
  add(field(report, "model"), interface_section);
  add(passes, passes_section);
  if (const Json& before = field(first_figures(report), "operators"); !before.empty())
    sections.push_back(operators_section(before, field(field(report, "after"), "operators")));
  for (const Json& pass : passes) add(pass, pass_section);
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace

Page page_of(const Json& report) {
  const int status = report["exit_status"].get<int>();
  const std::string model = text_of(field(report, report.contains("original") ? "original" : "input"));
  constexpr std::array kOutcomes{"done", "not met", "failed"};
  return {fmt::format("onnx-rewrite: {}{}{}", text_of(report["command"]), model.empty() ? "" : " ", model),
          status == 0, fmt::format("{}, exit status {}", kOutcomes.at(std::min(status, 2)), status),
          sections_of(report)};
}

}  // namespace onnx_rewrite
