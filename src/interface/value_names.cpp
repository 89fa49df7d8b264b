#include "interface/value_names.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "fail.h"
#include "rewrite/report.h"
#include "target/advice.h"

namespace onnx_rewrite {
namespace {

/// What a user may have meant, if it is not a value of the main graph. Empty if it is nothing else either.
std::string other_meaning(const Model& model, std::string_view name) {
  std::string meaning;
  for_each_graph(model.graph(), [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (value.name() == name)
        meaning =
            fmt::format("It lies inside {}. Name an input or an output of that node", graph_path(graph));
    });
  });
  for (const Node& node : model.graph().nodes()) {
    if (node.name() == name && node.output(0))
      meaning = fmt::format("That is a node. Name its output, '{}'", node.output(0)->name());
  }
  return meaning;
}

}  // namespace

ValueNames::ValueNames(const Model& model) : model_(model) {
  for_each_value(model.graph(), [&](const Value& value) { values_.emplace(value.name(), &value); });
}

const Value* ValueNames::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : found->second;
}

/// The value that starts the list, and the length of its name. The longest name wins.
std::pair<const Value*, size_t> ValueNames::first_of(std::string_view list) const {
  constexpr int kMostCommasInName = 16;
  std::pair<const Value*, size_t> found{nullptr, std::min(list.find(','), list.size())};
  size_t end = found.second;
  for (int commas = 0; commas <= kMostCommasInName; ++commas) {
    const std::string_view name = list.substr(0, end);
    if (const Value* value = find(name) ? find(name) : find(absl::StripAsciiWhitespace(name)))
      found = {value, end};
    if (end == list.size()) break;
    end = std::min(list.find(',', end + 1), list.size());
  }
  return found;
}

std::vector<const Value*> ValueNames::resolve(std::span<const std::string> lists,
                                              std::string_view option) const {
  std::vector<const Value*> values;
  absl::flat_hash_set<const Value*> seen;
  for (std::string_view list : lists) {
    while (!list.empty()) {
      const auto [value, length] = first_of(list);
      const std::string_view name = absl::StripAsciiWhitespace(list.substr(0, length));
      if (!value && !name.empty()) fail_name(name, option);
      if (value && seen.insert(value).second) values.push_back(value);
      list.remove_prefix(std::min(length + 1, list.size()));
    }
  }
  return values;
}

void ValueNames::fail_name(std::string_view name, std::string_view option) const {
  const auto keys = std::views::keys(values_);
  const std::string meaning = other_meaning(model_, name);
  fail(ErrorKind::kUsage, "{}: the main graph has no value '{}'. {}", option, name,
       meaning.empty() ? near_names(name, std::vector(keys.begin(), keys.end())) : meaning);
}

std::pair<std::string, std::string> split_after_name(std::string_view text,
                                                     std::span<const std::string_view> names,
                                                     std::string_view option, std::string_view kind) {
  const char separator = absl::StrContains(text, '=') ? '=' : ':';
  for (size_t end = text.size(); end-- > 0;) {
    if (text[end] != separator) continue;
    for (const std::string_view name :
         {text.substr(0, end), absl::StripAsciiWhitespace(text.substr(0, end))}) {
      if (std::ranges::count(names, name) > 0)
        return {std::string(name), std::string(absl::StripAsciiWhitespace(text.substr(end + 1)))};
    }
  }
  const std::string_view name = text.substr(0, text.rfind(separator));
  fail(ErrorKind::kUsage, "{}: the model has no {} '{}'. {}", option, kind, name, near_names(name, names));
}

std::string near_names(std::string_view name, std::span<const std::string_view> names) {
  constexpr size_t kMostListed = 5;
  constexpr size_t kLongestCompared = 200;
  if (names.empty()) return "It has none at all";
  std::vector<std::tuple<bool, size_t, std::string_view>> ranked;
  for (const std::string_view other : names) {
    // People type the end of a long path, so a name that holds theirs comes first.
    ranked.emplace_back(!absl::StrContainsIgnoreCase(other, name),
                        edit_distance(name.substr(0, kLongestCompared), other.substr(0, kLongestCompared)),
                        other);
  }
  std::ranges::sort(ranked);
  return fmt::format("The nearest names are '{}'",
                     fmt::join(ranked | std::views::take(kMostListed) | std::views::elements<2>, "', '"));
}

}  // namespace onnx_rewrite
