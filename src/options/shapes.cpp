#include "options/shapes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>

#include "fail.h"
#include "options/values.h"

namespace onnx_rewrite {
namespace {

constexpr std::string_view kAfterName = ":=";
constexpr std::string_view kInNumbers = "0123456789xX?+-.,[]() \t";
constexpr std::string_view kInShapes =
    "0123456789?+-.,[]() \t_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A name in single quotes may hold anything.
size_t find_name_end(std::string_view text) {
  const size_t quote = text.starts_with('\'') ? text.find("':", 1) : std::string_view::npos;
  return quote == std::string_view::npos ? text.find_first_of(kAfterName) : quote + 1;
}

/// Splits `a:1,3,b:1,4` before `b`. Names hold commas and colons too, so an item ends only at a comma that
/// follows a name and sizes, and has another name after it.
std::vector<std::string_view> split_named_items(std::string_view text, std::string_view size_letters) {
  std::vector<std::string_view> items;
  size_t separator = find_name_end(text);
  while (separator < text.find_last_of(kAfterName)) {
    // No name of a size comes after a scalar's empty shape, or after the `::` inside a name.
    const bool may_be_named = text[separator + 1] != ',' && !text.substr(0, separator).ends_with(':');
    const size_t sizes_end = text.find_first_not_of(may_be_named ? size_letters : kInNumbers, separator + 1);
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
       "'{}' {}. Write a shape like NAME:1,3,224,224 or 1x3x224x224, with -1 for a size to leave and a name "
       "for a dynamic one",
       item, cause);
}

std::optional<int64_t> parse_shape_size(std::string_view word, std::string_view item) {
  if (word.empty()) fail_shape(item, "has an empty size");
  int64_t size = -1;
  if (word != "?" && word != "None" && (!absl::SimpleAtoi(word, &size) || size < -1))
    fail_shape(item, fmt::format("has '{}' where a whole number of at least 0, or a name, belongs", word));
  return size < 0 ? std::nullopt : std::optional(size);
}

bool is_symbol(std::string_view word) {
  const auto is_in_name = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  return !word.empty() && !absl::ascii_isdigit(word.front()) && word != "None" &&
         std::ranges::all_of(word, is_in_name);
}

/// An x stands between two sizes only beside a number, since a name such as `max_length` may hold one.
std::vector<std::string_view> split_at_x(std::string_view text) {
  const auto is_number_at = [&](size_t index) {
    return index < text.size() && absl::StrContains("0123456789?+- ", text[index]);
  };
  std::vector<std::string_view> words;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::ascii_tolower(text[i]) != 'x' || !(is_number_at(i - 1) || is_number_at(i + 1))) continue;
    words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  words.push_back(text.substr(start));
  return words;
}

std::vector<StatedDim> parse_shape(std::string_view text, std::string_view item) {
  text = absl::StripAsciiWhitespace(text);
  if (is_between(text, '[', ']') || is_between(text, '(', ')'))
    text = absl::StripAsciiWhitespace(inside(text));
  if (text.empty()) return {};
  if (text.find_first_of("[]()") != std::string_view::npos) fail_shape(item, "has a stray bracket");
  if (text.ends_with(',')) text.remove_suffix(1);  // As in Python's `(3,)`.
  const bool has_letters = text.find_first_not_of("0123456789xX?+-, ") != std::string_view::npos;
  const bool has_x = text.find_first_of("xX") != std::string_view::npos;
  const bool has_comma = absl::StrContains(text, ',');
  if (has_x && has_comma && !has_letters && split_at_x(text).size() > 1)
    fail_shape(item, "has both x and a comma between its sizes");
  std::vector<std::string_view> words = absl::StrSplit(text, ',');
  if (!has_comma) words = split_at_x(text);
  std::vector<StatedDim> dims;
  for (std::string_view word : words) {
    word = absl::StripAsciiWhitespace(word);
    dims.push_back(is_symbol(word) ? StatedDim{.symbol = std::string(word)}
                                   : StatedDim{parse_shape_size(word, item)});
  }
  return dims;
}

StatedShape parse_named_shape(std::string_view item) {
  if (absl::StripAsciiWhitespace(item).empty()) fail_shape(item, "is empty");
  const size_t separator = item.find_last_of(kAfterName);
  if (separator == std::string_view::npos) return {"", parse_shape(item, item)};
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

}  // namespace

std::vector<StatedShape> parse_stated_shapes(std::string_view text) {
  std::vector<StatedShape> shapes;
  std::ranges::transform(split_named_items(text, kInShapes), std::back_inserter(shapes), parse_named_shape);
  return shapes;
}

std::vector<NamedShape> parse_named_shapes(std::string_view text) {
  std::vector<NamedShape> shapes;
  for (const auto& [name, dims] : parse_stated_shapes(text)) {
    shapes.push_back({name});
    for (const StatedDim& dim : dims) {
      if (!dim.symbol.empty()) {
        fail(ErrorKind::kUsage,
             "'{}' has '{}' where a whole number of at least 0 belongs. Write -1 to leave a size open", text,
             dim.symbol);
      }
      shapes.back().dims.push_back(dim.size.value_or(-1));
    }
  }
  return shapes;
}

std::vector<std::pair<std::string, int64_t>> parse_named_sizes(std::string_view text) {
  std::vector<std::pair<std::string, int64_t>> sizes;
  std::ranges::transform(split_named_items(text, kInNumbers), std::back_inserter(sizes), parse_named_size);
  return sizes;
}

}  // namespace onnx_rewrite
