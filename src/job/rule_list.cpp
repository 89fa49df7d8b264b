#include "job/rule_list.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "fail.h"
#include "passes/pipeline.h"
#include "target/advice.h"

namespace onnx_rewrite {
namespace {

/// Misspellings of `name` first, then the names that contain it.
std::vector<std::string_view> near_names(std::string_view name, std::span<const ListedRule> rules) {
  constexpr size_t kMostOffered = 3;
  const auto distance = [&](std::string_view other) { return edit_distance(name, other); };
  std::vector<std::string_view> names;
  for (const ListedRule& rule : rules) {
    if (distance(rule.name) <= std::max<size_t>(2, name.size() / 3) ||
        absl::StrContainsIgnoreCase(rule.name, name))
      names.push_back(rule.name);
  }
  std::ranges::stable_sort(names, {}, distance);
  names.resize(std::min(names.size(), kMostOffered));
  return names;
}

}  // namespace

std::vector<ListedRule> list_rules(const PassOptions& options) {
  std::vector<ListedRule> listed;
  for (const Pass& pass : all_passes()) {
    for (Rule& rule : rules_of(pass, options)) {
      const auto earlier = std::ranges::find(listed, rule.name, &Rule::name);
      if (earlier == listed.end()) {
        listed.push_back({std::move(rule), &pass});
      } else if (earlier->pass->phase == Phase::kLower) {
        earlier->pass = &pass;
      }
    }
  }
  return listed;
}

const ListedRule& rule_named(std::string_view name, std::span<const ListedRule> rules) {
  auto found = std::ranges::find(rules, name, &Rule::name);
  if (found == rules.end())
    found = std::ranges::find_if(rules,
                                 [&](const Rule& rule) { return absl::EqualsIgnoreCase(rule.name, name); });
  if (found != rules.end()) return *found;
  if (const Pass* pass = find_pass(name))
    fail(ErrorKind::kUsage,
         "'{0}' is a pass with several rules. Name one of those, or turn it off with --no-{0}", pass->name);
  const std::vector<std::string_view> near = near_names(name, rules);
  fail(ErrorKind::kUsage, "there is no rule '{}'. {}'onnx-rewrite rules' lists them", name,
       near.empty() ? "" : fmt::format("Did you mean '{}'? ", fmt::join(near, "' or '")));
}

}  // namespace onnx_rewrite
