#include "cli/config_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "fail.h"

namespace onnx_rewrite::cli {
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

std::string_view without_comment(std::string_view line) {
  char open_quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == open_quote) {
      open_quote = 0;
    } else if (open_quote == '"' && line[i] == '\\') {
      ++i;
    } else if (!open_quote && (line[i] == '"' || line[i] == '\'')) {
      open_quote = line[i];
    } else if (!open_quote && line[i] == '#') {
      return line.substr(0, i);
    }
  }
  if (open_quote) fail(ErrorKind::kUsage, "a quote is not closed in: {}", absl::StripAsciiWhitespace(line));
  return line;
}

struct ConfigEntry {
  std::string key;
  std::string value;

  bool is_open_list() const { return value.starts_with('[') && !value.ends_with(']'); }
};

ConfigEntry parse_config_entry(std::string_view line) {
  const size_t equals = line.find('=');
  std::string value(absl::StripAsciiWhitespace(line.substr(equals + 1)));
  const bool is_empty = value.empty() || value == "\"\"" || value == "''";
  if (equals == std::string_view::npos || equals == 0 || is_empty)
    fail(ErrorKind::kUsage, "'{}' is not of the form KEY = VALUE, as in 'quiet = true'", line);
  if (value.find_first_of("\"'[") != 0)
    value = fmt::format("\"{}\"", absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}}));
  return {absl::StrReplaceAll(line.substr(0, equals), {{"_", "-"}}), std::move(value)};
}

}  // namespace

std::string read_config_text(const std::filesystem::path& path) {
  const std::string raw = read_small_text(path);
  std::string text;
  ConfigEntry entry;
  for (std::string_view line :
       absl::StrSplit(absl::StripPrefix(raw, "\xef\xbb\xbf"), absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(without_comment(line));
    if (line.empty()) continue;
    if (!entry.is_open_list()) {
      entry = parse_config_entry(line);
    } else if (entry.value.ends_with('[') || entry.value.ends_with(',') || line == "]") {
      entry.value += line;
    } else {
      break;
    }
    if (!entry.is_open_list()) text += fmt::format("{}={}\n", entry.key, entry.value);
  }
  if (entry.is_open_list()) fail(ErrorKind::kUsage, "a comma or a ] is missing after: {}", entry.value);
  return text;
}

}  // namespace onnx_rewrite::cli
