#include <fmt/format.h>

#include <algorithm>

#include "report/page/page.h"

namespace onnx_rewrite {
namespace {

constexpr size_t kMostMarkdownRows = 25;

/// Text that no dialect takes for markup, a link or a mention.
std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|&~#!$@";
  const std::string plain = printable(text);
  std::string escaped;
  for (size_t i = 0; i < plain.size(); ++i) {
    const bool starts_link = plain.compare(i, 3, "://") == 0 || (plain[i] == '.' && escaped.ends_with("www"));
    if (starts_link || kMarkup.find(plain[i]) != std::string_view::npos) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

std::string markdown_row(Row row, size_t columns) {
  row.resize(columns);
  std::string line = "|";
  for (const std::string& cell : row) line += fmt::format(" {} |", markdown_text(cell));
  return line + '\n';
}

std::string markdown_of(const Table& table) {
  if (table.rows.empty()) return "";
  const size_t columns = std::max(table.head.size(), table.rows.front().size());
  std::string text = '\n' + markdown_row(table.head, columns) + markdown_row(Row(columns, "---"), columns);
  const size_t shown = std::min(table.rows.size(), kMostMarkdownRows);
  for (size_t i = 0; i < shown; ++i) text += markdown_row(table.rows[i], columns);
  if (shown < table.rows.size()) text += markdown_row({"and more, which the JSON report lists"}, columns);
  return text;
}

/// After a rewrite, only the operators whose number changed.
std::string markdown_of(const Chart& chart) {
  Table table{chart.front().after ? Row{"Operator", "Before", "After"} : Row{"Operator", "Nodes"}};
  for (const auto& [op, before, after] : chart) {
    if (after == before) continue;
    table.rows.push_back({op, std::to_string(before)});
    if (after) table.rows.back().push_back(std::to_string(*after));
  }
  return markdown_of(table);
}

std::string markdown_of(const Section& section) {
  std::string body;
  for (const Block& block : section.blocks) {
    if (const auto* table = std::get_if<Table>(&block)) body += markdown_of(*table);
    if (const auto* chart = std::get_if<Chart>(&block)) body += markdown_of(*chart);
  }
  if (body.empty() || section.heading.empty()) return body;
  return fmt::format("\n### {}\n{}", markdown_text(section.heading), body);
}

}  // namespace

std::string to_markdown(const Page& page) {
  std::string text = fmt::format("## {}\n\n**{}**\n", markdown_text(page.title), page.outcome);
  for (const Section& section : page.sections) text += markdown_of(section);
  return text;
}

}  // namespace onnx_rewrite
