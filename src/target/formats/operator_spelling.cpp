#include "target/formats/operator_spelling.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "analysis/operators/schemas.h"
#include "ir/operator.h"
#include "ir/runtime_operators.h"
#include "target/advice.h"

namespace onnx_rewrite {
namespace {

constexpr std::array<std::string_view, 2> kCheckedDomains{kMicrosoftDomain, "ai.onnx.ml"};

Operator operator_written_as(const std::string& text) {
  const size_t dot = text.rfind('.');
  if (dot == std::string::npos || dot == 0) return {.name = text};
  return {.domain = text.substr(0, dot), .name = text.substr(dot + 1)};
}

std::string advice_among(std::string_view name, const std::set<std::string>& known) {
  return advice_on(name, std::vector<std::string_view>(known.begin(), known.end()));
}

/// The runtime's operators can be asked for but not listed, so this tries each slip of one key.
std::set<std::string> runtime_operators_near(const Operator& op) {
  constexpr size_t kLongestName = 64;
  std::set<std::string> found;
  const auto attempt = [&](const std::string& name) {
    if (is_runtime_operator(op.domain, name)) found.insert(name);
  };
  for (size_t i = 0; i <= op.name.size() && i < kLongestName; ++i) {
    attempt(std::string(op.name).erase(i, 1));
    if (i + 1 < op.name.size()) attempt(std::string(op.name).replace(i, 2, {op.name[i + 1], op.name[i]}));
    for (char letter = '0'; letter <= 'z'; ++letter) {
      attempt(std::string(op.name).insert(i, 1, letter));
      attempt(std::string(op.name).replace(i, 1, 1, letter));
    }
  }
  return found;
}

std::string advice_on_operator(const Operator& op) {
  std::set<std::string> known = onnx_operator_names(op.domain);
  known.merge(runtime_operators_near(op));
  return known.empty() ? "Check its spelling and case" : advice_among(op.name, known);
}

}  // namespace

std::optional<std::string> find_misspelling(const Operator& op) {
  constexpr size_t kMostSlips = 2;
  if (absl::AsciiStrToLower(op.domain) == "ai.onnx")
    return fmt::format("write '{}.{}' without its domain", op.domain, op.name);
  const auto* const near = std::ranges::find_if(
      kCheckedDomains, [&](std::string_view known) { return edit_distance(op.domain, known) <= kMostSlips; });
  if (near == kCheckedDomains.end() && !op.domain.empty()) return std::nullopt;
  if (!op.domain.empty() && op.domain != *near)
    return fmt::format("there is no domain '{}'. Did you mean '{}'?", op.domain, *near);
  if (is_onnx_operator(op.domain, op.name) || is_runtime_operator(op.domain, op.name)) return std::nullopt;
  if (!op.domain.empty())
    return fmt::format("{} has no operator '{}'. {}", op.domain, op.name, advice_on_operator(op));
  return fmt::format(
      "ONNX has no operator '{}', and one of another domain is written like com.microsoft.Gelu. {}", op.name,
      advice_on_operator(op));
}

void require_known_operator(TomlEntry name) {
  if (const auto mistake = find_misspelling(operator_written_as(name.text()))) name.reject(*mistake);
}

void require_known_attribute(std::string_view attribute, TomlEntry place,
                             std::span<const TomlEntry> operators) {
  std::set<std::string> known;
  std::vector<std::string> names;
  for (const TomlEntry name : operators) {
    const Operator op = operator_written_as(names.emplace_back(name.text()));
    if (!is_onnx_operator(op.domain, op.name)) return;
    known.merge(attribute_names(op.domain, op.name));
  }
  if (names.empty() || known.contains(std::string(attribute))) return;
  place.reject(fmt::format("there is no attribute '{}' of {}. {}", attribute, fmt::join(names, " or "),
                           advice_among(attribute, known)));
}

}  // namespace onnx_rewrite
