// Every parser of an option's value, on the same text.
#include <algorithm>
#include <cmath>

#include "interface/dim_expression.h"
#include "options/values.h"
#include "tests/fuzz_targets/target.h"

namespace onnx_rewrite::tests {
namespace {

template <typename Parse>
void unless_refused(Parse parse) {
  try {
    parse();
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kUsage, "a bad value is a usage error");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  require(std::ranges::none_of(parse_list(input), &std::string_view::empty), "a list has no empty item");
  unless_refused([&] { require(parse_integer(input, 2) >= 2, "an integer keeps its bound"); });
  unless_refused([&] { require(std::isfinite(parse_tolerance(input)), "a tolerance is finite"); });
  unless_refused([&] { require(parse_size(input) <= INT64_MAX, "a size fits a file offset"); });
  unless_refused([&] { require(!parse_named_shapes(input).empty(), "some shape is given"); });
  unless_refused([&] { require(!parse_named_sizes(input).front().first.empty(), "a size has a name"); });
  require(evaluate_dim(input, {{"N", 7}}).size.value_or(0) >= 0, "a dimension is not negative");
  unless_refused([&] { require(!parse_storage_types(input).empty(), "some type is named"); });
  unless_refused([&] { require(parse_choice(input, "auto|none") < 2, "a choice is one of those listed"); });
  unless_refused([&] {
    const AssumedRange range = parse_assumed_range(input);
    require(range.least <= range.most, "a range is not empty");
  });
}

}  // namespace onnx_rewrite::tests
