#include "target/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace onnx_rewrite {
namespace {

/// The most frequent first.
std::string operator_list(const std::map<std::string, size_t>& counts) {
  constexpr size_t kMostListed = 6;
  const auto keys = std::views::keys(counts);
  std::vector<std::string> names(keys.begin(), keys.end());
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return counts.at(name); });
  if (names.size() <= kMostListed) return fmt::format("{}", fmt::join(names, ", "));
  names.resize(kMostListed - 1);
  return fmt::format("{} and {} others", fmt::join(names, ", "), counts.size() - names.size());
}

}  // namespace

void FindingList::add(const Objection& objection, const Node* node) {
  constexpr size_t kMostNamed = 3;
  Basis basis = *objection.basis;
  basis.severity = objection.severity;
  const auto [entry, is_new] =
      groups_.try_emplace({basis.severity, objection.code, objection.cause, objection.pins_cure, basis.note});
  auto& [finding, most] = entry->second;
  if (is_new) finding = {std::string(objection.code), basis, objection.cause, objection.pins_cure};
  most = std::max(most, objection.amount);
  if (!node) return;
  ++finding.count;
  ++finding.operators[node->op().qualified_name()];
  if (finding.nodes.size() < kMostNamed) finding.nodes.emplace_back(node->label());
}

std::vector<Finding> FindingList::sorted() const {
  std::vector<Finding> findings;
  for (const Group& group : std::views::values(groups_)) {
    Finding& finding = findings.emplace_back(group.finding);
    finding.detail = finding.count > 0
                         ? fmt::format("{}: {}", operator_list(finding.operators), finding.cause)
                         : finding.cause;
    if (group.most) finding.detail += fmt::format(" (up to {})", *group.most);
    if (!finding.basis.note.empty()) finding.detail += ". " + finding.basis.note;
  }
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::pair(finding.basis.severity, finding.count);
  });
  return findings;
}

}  // namespace onnx_rewrite
