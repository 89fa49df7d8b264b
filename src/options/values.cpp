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

#include "analysis/quantization.h"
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
