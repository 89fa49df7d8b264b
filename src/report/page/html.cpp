#include <fmt/format.h>

#include <algorithm>

#include "report/page/drawing.h"
#include "report/page/page.h"

namespace onnx_rewrite {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --line: #8884; --faint: #8881; --before: #98a2b3; --after: #2e6fdb; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; margin-bottom: .4rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2rem 0 .6rem; }
.done, .undone { display: inline-block; margin: 0; padding: .1rem .7rem; border-radius: 1rem; color: #fff; background: #1a7f37; }
.undone { background: #c62828; }
table { border-collapse: collapse; margin: .7rem 0; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid var(--line); }
td { overflow-wrap: anywhere; min-width: 5.5rem; }
summary { cursor: pointer; padding: .15rem 0; }
details table { font-size: .87rem; margin-left: 1rem; }
.chart { width: 100%; white-space: nowrap; }
.chart td { min-width: 0; vertical-align: middle; padding-block: .1rem; }
.chart td:last-child { width: 100%; }
.bar { height: 7px; margin: 1px 0; border-radius: 0 2px 2px 0; }
.key { display: inline-block; width: .7rem; height: .7rem; margin-right: .3rem; }
.before { background: var(--before); }
.after { background: var(--after); }
figure { margin: .7rem 0; padding: .8rem; background: var(--faint); border-radius: 6px; }
figure div { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: center; justify-content: center; }
figure span { font-size: 1.6rem; }
figcaption { margin-bottom: .8rem; overflow-wrap: anywhere; }
svg { max-width: 100%; }
svg path { fill: none; stroke: var(--before); }
svg rect { fill: Canvas; stroke: var(--before); }
svg text { font: 11.5px monospace; text-anchor: middle; fill: CanvasText; }
.operator rect { fill: var(--after); stroke: none; }
.operator text { fill: #fff; }
.constant rect { stroke-dasharray: 3 2; }
</style>
)";

std::string html_row(const Row& row, std::string_view tag) {
  std::string html = "<tr>";
  for (const std::string& cell : row) html += fmt::format("<{0}>{1}</{0}>", tag, markup_text(cell));
  return html + "</tr>\n";
}

std::string html_of(const Table& table) {
  if (table.rows.empty()) return "";
  std::string html = "<table>\n";
  if (!table.head.empty()) html += html_row(table.head, "th");
  for (const Row& row : table.rows) html += html_row(row, "td");
  return html + "</table>\n";
}

std::string html_of(const Folded& folded) {
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", markup_text(folded.summary),
                     html_of(folded.table));
}

std::string html_of(const Chart& chart) {
  const OperatorCount& first = chart.front();
  const auto most = static_cast<double>(std::max(first.before, first.after.value_or(0)));
  const auto bar = [&](std::string_view side, int64_t count) {
    return fmt::format(R"(<div class="bar {}" style="width:{:.2f}%"></div>)", side,
                       100 * static_cast<double>(count) / most);
  };
  constexpr std::string_view kKeys =
      R"(<th><i class="key before"></i>Before</th><th><i class="key after"></i>After</th>)";
  std::string html = fmt::format(R"(<table class="chart"><tr><th>Operator</th>{}<th></th></tr>)",
                                 first.after ? kKeys : "<th>Nodes</th>");
  for (const auto& [op, before, after] : chart) {
    html += fmt::format("\n<tr><td>{}</td><td>{}</td>", markup_text(op), before);
    if (after) html += fmt::format("<td>{}</td>", *after);
    html += fmt::format("<td>{}{}</td></tr>", bar("before", before), after ? bar("after", *after) : "");
  }
  return html + "</table>\n";
}

std::string html_of(const Example& example) {
  return fmt::format("<figure><figcaption>{}</figcaption>\n<div>{}\n<span>→</span>\n{}</div></figure>\n",
                     markup_text(example.caption), to_svg(example.before), to_svg(example.after));
}

}  // namespace

std::string to_html(const Page& page) {
  std::string html =
      fmt::format("{0}<title>{1}</title></head>\n<body><h1>{1}</h1>\n<p class=\"{2}\">{3}</p>\n", kHead,
                  markup_text(page.title), page.has_succeeded ? "done" : "undone", page.outcome);
  for (const Section& section : page.sections) {
    if (!section.heading.empty()) html += fmt::format("<h2>{}</h2>\n", markup_text(section.heading));
    for (const Block& block : section.blocks)
      html += std::visit([](const auto& part) { return html_of(part); }, block);
  }
  return html + "</body></html>\n";
}

}  // namespace onnx_rewrite
