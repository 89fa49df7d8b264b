#include "job/settings/config_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string_view>

#include "fail.h"
#include "target/formats/toml.h"

namespace onnx_rewrite {
namespace {

std::string read_small_text(const std::filesystem::path& path) {
  constexpr size_t kLargest = 1 << 20;  // A model that is named by mistake is not read to its end.
  std::string text(kLargest + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad())
    fail(ErrorKind::kUsage, "it cannot be read: {}. Check the path", std::strerror(errno));
  text.resize(file.gcount());
  if (text.size() > kLargest || text.find('\0') != std::string::npos)
    fail(ErrorKind::kUsage, "it is not UTF-8 text of at most 1 MiB. Name a TOML file, saved as UTF-8");
  return text;
}

constexpr std::string_view kLineForm =
    R"(A line is KEY = VALUE, as in quiet = true, max-outputs = 6 or dim = ["N=1", "H=2"])";

/// For a line that is not TOML.
std::string how_to_write(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return std::string(kLineForm);
  const std::string_view key = absl::StripAsciiWhitespace(line.substr(0, equals));
  std::string_view value = line.substr(equals + 1);
  value = absl::StripAsciiWhitespace(value.substr(0, value.find(" #")));
  if (absl::StrContains(value, '\\')) return R"(Put a path in single quotes, as in report = 'out\a.json')";
  if (key.empty() || value.empty() || line.find_first_of("\"'[{\r") < line.find('#'))
    return std::string(kLineForm);
  const std::string lower = absl::AsciiStrToLower(value);
  if (lower == "true" || lower == "false") return fmt::format("Write {} = {}", key, lower);
  return fmt::format("Text needs quotes: {} = \"{}\"", key, value);
}

std::string advice_for(const toml::parse_error& error, std::string_view text) {
  if (absl::StrContains(error.description(), "cannot redefine")) return std::string(kAdviceOnRepeatedKey);
  const std::vector<std::string_view> lines = absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n');
  const size_t index = error.source().begin.line - 1;
  return how_to_write(index < lines.size() ? absl::StripAsciiWhitespace(lines[index]) : "");
}

toml::table parse_config(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::kUsage, "line {}: {}. {}", error.source().begin.line, one_line(error.description()),
         advice_for(error, text));
  }
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
  if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
  fail(ErrorKind::kUsage, "line {}: {}", node.source().begin.line,
       node.is_table() ? R"(a table is nested too deeply. A name with a dot needs quotes, as in "input.1")"
                       : "a number or text in quotes is expected");
}

std::string joined_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) {
    const std::string text = joined_text(item);
    items.push_back(item.is_array() && !text.starts_with('[') ? fmt::format("[{}]", text) : text);
  }
  const std::string joined = fmt::to_string(fmt::join(items, ","));
  return joined.starts_with('[') ? fmt::format("[{}]", joined) : joined;
}

/// Its digits would not survive, as those of `version = 1.10`.
void require_no_fractions(const toml::table& texts) {
  for (const auto& [name, value] : texts) {
    if (value.is_floating_point())
      fail(ErrorKind::kUsage, "line {}: '{}' is text, so put its value in quotes", value.source().begin.line,
           name.str());
  }
}

void add_texts(const toml::node& node, char separator, std::vector<std::string>& texts) {
  const toml::array* list = node.as_array();
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      texts.push_back(fmt::format("{}{}{}", name.str(), separator, joined_text(value)));
  } else if (list && std::ranges::none_of(*list, &toml::node::is_number)) {
    for (const toml::node& item : *list) add_texts(item, separator, texts);
  } else {
    texts.push_back(joined_text(node));
  }
}

}  // namespace

std::vector<ConfigEntry> read_config_file(const std::filesystem::path& path) {
  const toml::table table = parse_config(read_small_text(path));
  std::vector<ConfigEntry> entries;
  for (const auto& [key, value] : table) {
    entries.push_back({.key = std::string(key.str()),
                       .line = key.source().begin.line,
                       .is_boolean = value.is_boolean(),
                       .is_table = value.is_table()});
    if (key == "metadata" && value.is_table()) require_no_fractions(*value.as_table());
    add_texts(value, ':', entries.back().texts);
    add_texts(value, '=', entries.back().equations);
  }
  std::ranges::sort(entries, {}, &ConfigEntry::line);
  return entries;
}

}  // namespace onnx_rewrite
