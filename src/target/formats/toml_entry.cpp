#include "target/formats/toml_entry.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "fail.h"
#include "target/advice.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void reject_form(const TomlEntry& entry, std::string_view wanted) {
  entry.reject(fmt::format("'{}' takes {}", entry.key, wanted));
}

template <typename T>
T exactly(const TomlEntry& entry, std::string_view form) {
  std::optional<T> value = entry.node->value_exact<T>();
  if (!value) reject_form(entry, form);
  return *std::move(value);
}

}  // namespace

std::string place_of(const toml::source_region& region) {
  return fmt::format("{}, line {}", region.path ? *region.path : "", region.begin.line);
}

void TomlEntry::reject(std::string_view cause) const { fail(ErrorKind::kUsage, "{}: {}", place(), cause); }

std::string TomlEntry::text() const { return exactly<std::string>(*this, "text in quotes"); }

bool TomlEntry::flag() const { return exactly<bool>(*this, "true or false, without quotes"); }

int64_t TomlEntry::number(int64_t least) const {
  const std::string form = fmt::format("a whole number of at least {}, without quotes", least);
  const auto value = exactly<int64_t>(*this, form);
  if (value < least) reject_form(*this, form);
  return value;
}

std::string TomlEntry::word() const {
  if (node->is_integer()) return std::to_string(exactly<int64_t>(*this, ""));
  return exactly<std::string>(*this, "text in quotes or whole numbers");
}

std::vector<std::string> TomlEntry::words() const {
  std::vector<std::string> list;
  std::ranges::transform(items(), std::back_inserter(list), &TomlEntry::word);
  return list;
}

size_t TomlEntry::choice(std::string_view kind, std::span<const std::string_view> choices) const {
  const std::string name = text();
  const auto is_in_any_case = [&](std::string_view choice) { return absl::EqualsIgnoreCase(choice, name); };
  auto found = std::ranges::find(choices, name);
  if (found == choices.end()) found = std::ranges::find_if(choices, is_in_any_case);
  if (found == choices.end())
    reject(fmt::format("there is no {} '{}'. {}", kind, name, advice_on(name, choices)));
  return found - choices.begin();
}

std::vector<TomlEntry> TomlEntry::items() const {
  if (!node->is_array()) reject_form(*this, "a list in [brackets]");
  std::vector<TomlEntry> entries;
  for (const toml::node& item : *node->as_array()) entries.push_back({key, &item});
  return entries;
}

std::vector<TomlEntry> TomlEntry::members() const {
  std::vector<TomlEntry> entries;
  if (!node) return entries;
  if (!node->is_table()) reject_form(*this, "a table of keys and values");
  for (const auto& [name, value] : *node->as_table()) entries.push_back({name.str(), &value});
  return entries;
}

std::vector<TomlEntry> TomlEntry::groups() const {
  if (node && !node->is_array()) reject(fmt::format("write [[{}]], with two brackets", key));
  return node ? items() : std::vector<TomlEntry>();
}

TomlEntry TomlFields::operator[](std::string_view key) {
  asked_.push_back(key);
  const auto found = std::ranges::find(entries_, key, &TomlEntry::key);
  return found == entries_.end() ? TomlEntry{key} : *found;
}

TomlEntry TomlFields::required(std::string_view key) {
  const TomlEntry entry = (*this)[key];
  if (!entry) table_.reject(fmt::format("'{}' needs the key '{}'", table_.key, key));
  return entry;
}

void TomlFields::finish(std::initializer_list<std::string_view> more) {
  asked_.insert(asked_.end(), more);
  for (const TomlEntry& entry : entries_) {
    if (std::ranges::count(asked_, entry.key) > 0) continue;
    entry.reject(fmt::format("{} has no key '{}'. {}", table_.key, entry.key, advice_on(entry.key, asked_)));
  }
}

}  // namespace onnx_rewrite
