#include "analysis/operators/einsum.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

namespace onnx_rewrite {
namespace {

constexpr std::string_view kEllipsisLabels = "9876543210";

std::string with_ellipsis(std::string_view term, size_t axes) {
  return absl::StrReplaceAll(term, {{"...", kEllipsisLabels.substr(kEllipsisLabels.size() - axes)}});
}

}  // namespace

std::optional<Equation> parse_equation(std::string text, const Dims& ranks) {
  std::erase(text, ' ');
  const std::vector<std::string> sides = absl::StrSplit(text, "->");
  Equation equation{absl::StrSplit(sides.front(), ',')};
  if (equation.inputs.size() != ranks.size()) return std::nullopt;
  size_t ellipsis = 0;
  std::map<char, int> counts;
  for (size_t i = 0; i < equation.inputs.size(); ++i) {
    std::string& term = equation.inputs[i];
    const size_t unnamed = ranks[i] - std::ranges::count_if(term, absl::ascii_isalpha);
    if (unnamed > kEllipsisLabels.size()) return std::nullopt;
    term = with_ellipsis(term, unnamed);
    if (std::ssize(term) != ranks[i]) return std::nullopt;
    ellipsis = std::max(ellipsis, unnamed);
    for (const char label : term) ++counts[label];
  }
  equation.output = with_ellipsis(sides.size() > 1 ? sides.back() : "...", ellipsis);
  for (const auto [label, count] : counts) {
    if (sides.size() == 1 && count == 1 && absl::ascii_isalpha(label)) equation.output += label;
  }
  const auto is_sound = [&](char label) {
    return counts.contains(label) && std::ranges::count(equation.output, label) == 1;
  };
  return std::ranges::all_of(equation.output, is_sound) ? std::optional(equation) : std::nullopt;
}

std::optional<Equation> equation_of(const Node& einsum, ShapeAnalysis& shapes) {
  Dims ranks;
  for (const Value* input : einsum.inputs()) ranks.push_back(input ? shapes.rank(*input).value_or(-1) : -1);
  return parse_equation(einsum.attribute_or<std::string>("equation", "").value_or(""), ranks);
}

}  // namespace onnx_rewrite
