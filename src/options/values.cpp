#include "options/values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <ranges>
#include <string>

#include "analysis/quantization/stored_numbers.h"
#include "fail.h"

namespace onnx_rewrite {
namespace {

std::optional<double> bytes_per_unit(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit.front());
  const std::string_view rest = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || (!rest.empty() && rest != "b" && rest != "ib")) return std::nullopt;
  return std::pow(rest == "b" ? 1000 : 1024, power + 1);
}

constexpr std::string_view kAfterName = ":=";

/// A name in single quotes may hold anything.
size_t find_name_end(std::string_view text) {
  const size_t quote = text.starts_with('\'') ? text.find("':", 1) : std::string_view::npos;
  return quote == std::string_view::npos ? text.find_first_of(kAfterName) : quote + 1;
}

/// Splits `a:1,3,b:1,4` before `b`. Names hold commas and colons too, so an item ends only at a comma that
/// follows a name and sizes, and has another name after it.
std::vector<std::string_view> split_named_items(std::string_view text) {
  std::vector<std::string_view> items;
  size_t separator = find_name_end(text);
  while (separator < text.find_last_of(kAfterName)) {
    const size_t sizes_end = text.find_first_not_of("0123456789xX?+-.,[]() \t", separator + 1);
    const size_t comma = text.substr(separator, sizes_end - separator).rfind(',');
    if (comma == std::string_view::npos) {
      separator = text.find_first_of(kAfterName, sizes_end);
      continue;
    }
    items.push_back(text.substr(0, separator + comma));
    text = absl::StripLeadingAsciiWhitespace(text.substr(separator + comma + 1));
    separator = find_name_end(text);
  }
  items.push_back(text);
  return items;
}

bool is_between(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

std::string_view inside(std::string_view text) { return text.substr(1, text.size() - 2); }

[[noreturn]] void fail_shape(std::string_view item, std::string_view cause) {
  fail(ErrorKind::kUsage,
       "'{}' {}. Write a shape like NAME:1,3,224,224 or 1x3x224x224, with -1 for a size to leave", item,
       cause);
}

int64_t parse_shape_size(std::string_view word, std::string_view item) {
  word = absl::StripAsciiWhitespace(word);
  if (word.empty()) fail_shape(item, "has an empty size");
  int64_t size = -1;
  if (word != "?" && (!absl::SimpleAtoi(word, &size) || size < -1))
    fail_shape(item, fmt::format("has '{}' where a whole number of at least 0 belongs", word));
  return size;
}

std::vector<int64_t> parse_shape(std::string_view text, std::string_view item) {
  text = absl::StripAsciiWhitespace(text);
  if (is_between(text, '[', ']') || is_between(text, '(', ')'))
    text = absl::StripAsciiWhitespace(inside(text));
  if (text.empty()) return {};
  if (text.find_first_of("[]()") != std::string_view::npos) fail_shape(item, "has a stray bracket");
  if (text.ends_with(',')) text.remove_suffix(1);  // As in Python's `(3,)`.
  const bool has_letters = text.find_first_not_of("0123456789xX?+-, ") != std::string_view::npos;
  const bool has_x = text.find_first_of("xX") != std::string_view::npos;
  const bool has_comma = absl::StrContains(text, ',');
  if (has_x && has_comma && !has_letters) fail_shape(item, "has both x and a comma between its sizes");
  std::vector<int64_t> dims;
  for (const std::string_view word : absl::StrSplit(text, absl::ByAnyChar(has_comma ? "," : "xX")))
    dims.push_back(parse_shape_size(word, item));
  return dims;
}

NamedShape parse_named_shape(std::string_view item) {
  if (absl::StripAsciiWhitespace(item).empty()) fail_shape(item, "is empty");
  const size_t separator = item.find_last_of(kAfterName);
  if (separator == std::string_view::npos) return {.dims = parse_shape(item, item)};
  std::string_view name = item.substr(0, separator);
  if (item[separator] == '=') name = absl::StripAsciiWhitespace(name);
  if (is_between(name, '\'', '\'')) name = inside(name);  // trtexec needs that for a name with a colon.
  if (name.empty()) fail_shape(item, "has an empty name");
  return {std::string(name), parse_shape(item.substr(separator + 1), item)};
}

std::pair<std::string, int64_t> parse_named_size(std::string_view item) {
  const size_t separator = item.find_last_of(kAfterName);
  const std::string_view name = absl::StripAsciiWhitespace(item.substr(0, separator));
  if (separator == std::string_view::npos || name.empty())
    fail(ErrorKind::kUsage, "'{}' is not of the form NAME=1", item);
  return {std::string(name), parse_integer(item.substr(separator + 1), 0)};
}

[[noreturn]] void fail_storage_type(std::string_view name) {
  fail(ErrorKind::kUsage, "'{}' is not a quantized type. Name all, float8, or any of {}", name,
       fmt::join(storage_types() | std::views::transform(type_name), ", "));
}

}  // namespace

std::vector<std::string_view> parse_list(std::string_view text) {
  std::vector<std::string_view> items = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (std::string_view& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

int64_t parse_integer(std::string_view text, int64_t least) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < least) {
    fail(ErrorKind::kUsage, "'{}' is not a whole number of at least {}", text, least);
  }
  return value;
}

size_t parse_choice(std::string_view text, std::string_view choices) {
  const std::vector<std::string_view> words = absl::StrSplit(choices, '|');
  const auto found = std::ranges::find(words, absl::AsciiStrToLower(text));
  if (found == words.end()) fail(ErrorKind::kUsage, "'{}' is not one of {}", text, fmt::join(words, ", "));
  return found - words.begin();
}

std::set<ElementType> parse_storage_types(std::string_view text) {
  const std::string names = absl::AsciiStrToLower(text);
  std::set<ElementType> types;
  for (const std::string_view name : parse_list(names)) {
    const auto is_named = [&](ElementType type) {
      return name == "all" || name == type_name(type) ||
             (name == "float8" && type_name(type).starts_with(name));
    };
    if (std::ranges::none_of(storage_types(), is_named)) fail_storage_type(name);
    std::ranges::copy_if(storage_types(), std::inserter(types, types.end()), is_named);
  }
  if (types.empty()) fail_storage_type(text);
  return types;
}

double parse_tolerance(std::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || value < 0) {
    fail(ErrorKind::kUsage, "'{}' is not a number of at least 0, such as 1e-4", text);
  }
  return value;
}

std::vector<NamedShape> parse_named_shapes(std::string_view text) {
  std::vector<NamedShape> shapes;
  std::ranges::transform(split_named_items(text), std::back_inserter(shapes), parse_named_shape);
  return shapes;
}

std::vector<std::pair<std::string, int64_t>> parse_named_sizes(std::string_view text) {
  std::vector<std::pair<std::string, int64_t>> sizes;
  std::ranges::transform(split_named_items(text), std::back_inserter(sizes), parse_named_size);
  return sizes;
}

AssumedRange parse_assumed_range(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::vector<std::string_view> ends = parse_list(text.substr(colon + 1));
  AssumedRange range{std::string(text.substr(0, colon))};
  if (colon == std::string_view::npos || colon == 0 || ends.size() != 2 ||
      !absl::SimpleAtoi(ends[0], &range.least) || !absl::SimpleAtoi(ends[1], &range.most)) {
    fail(ErrorKind::kUsage, "'{}' is not of the form NAME:0,50000", text);
  }
  if (range.least > range.most) fail(ErrorKind::kUsage, "'{}' is empty. Put the least value first", text);
  return range;
}

uint64_t parse_size(std::string_view text) {
  constexpr double kLargest = 1e18;
  const size_t unit_start = std::min(text.size(), text.find_first_not_of("0123456789. "));
  const std::optional<double> unit =
      bytes_per_unit(absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(unit_start))));
  double amount = 0;
  const bool is_size =
      unit && absl::SimpleAtod(text.substr(0, unit_start), &amount) && amount * *unit <= kLargest;
  // "1.000" may be a thousand.
  if (!is_size || (*unit == 1 && text.find('.') != std::string_view::npos)) {
    fail(ErrorKind::kUsage, "'{}' is not a size such as 4096, 500MB or 1.5GiB", text);
  }
  return std::llround(amount * *unit);
}

}  // namespace onnx_rewrite
