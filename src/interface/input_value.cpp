#include "interface/input_value.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "analysis/ranges/bounds.h"
#include "analysis/ranges/integer_tensors.h"
#include "fail.h"
#include "io/npy.h"
#include "io/text_view.h"
#include "ir/elements.h"
#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void fail_value(const Declaration& input, std::string_view cause) {
  fail(ErrorKind::kUsage, "--input-value: '{}' is {}, and {}", input.value->name(), type_text(input), cause);
}

/// The shape of lists in lists, such as `[[1,2],[3,4]]`. Nothing if they differ in length or do not close.
std::optional<Dims> nested_shape(std::string_view text) {
  Dims dims;
  Dims counts;  // Of the lists that are open.
  char previous = ',';
  for (const char letter : text) {
    if (absl::ascii_isspace(letter)) continue;
    const bool starts_item = (previous == ',' || previous == '[') && letter != ']' && letter != ',';
    if (starts_item && !counts.empty()) ++counts.back();
    previous = letter;
    if (letter == '[') counts.push_back(0);
    if (letter != ']') continue;
    if (counts.empty()) return std::nullopt;
    if (dims.size() < counts.size()) dims.resize(counts.size(), -1);
    int64_t& dim = dims[counts.size() - 1];
    if (dim >= 0 && dim != counts.back()) return std::nullopt;
    dim = counts.back();
    counts.pop_back();
  }
  return counts.empty() ? std::optional(dims) : std::nullopt;
}

/// The shape for a flat list: the input's own, where the count decides at most one dynamic dimension.
Dims flat_shape(const Declaration& input, int64_t count, bool is_list) {
  if (!input.type->shape) return is_list ? Dims{count} : Dims{};
  Dims dims;
  for (const StatedDim& dim : *input.type->shape) dims.push_back(dim.size.value_or(-1));
  const auto open = std::ranges::find(dims, -1);
  if (open == dims.end()) return dims;
  *open = 1;
  const int64_t others = element_count(dims).value_or(0);
  if (others == 0 || count % others != 0)
    fail_value(
        input,
        "the numbers do not tell its sizes. Write nested lists such as [[1,2],[3,4]], or name a .npy file");
  *open = count / others;
  return dims;
}

std::string integer_bytes(std::string_view word, const Declaration& input) {
  constexpr double kLargestExact = 0x1p53;
  const ElementType type = input.type->element;
  int64_t whole = 0;
  bool truth = false;
  bool is_whole = absl::SimpleAtoi(word, &whole);
  if (double real = 0; !is_whole && absl::SimpleAtod(word, &real) && std::abs(real) <= kLargestExact) {
    whole = static_cast<int64_t>(real);
    is_whole = real == std::trunc(real);
  }
  if (type == ElementType::kBool && absl::SimpleAtob(word, &truth)) return {static_cast<char>(truth)};
  if (type == ElementType::kBool || !is_whole || !bounds_of_type(type).contains(Bounds{whole, whole}))
    fail_value(input, fmt::format("'{}' is no such value. Give numbers of that type, or a .npy file", word));
  return {reinterpret_cast<const char*>(&whole), static_cast<size_t>(bit_width(type) / 8)};
}

std::string floating_bytes(std::string_view word, const Declaration& input) {
  double number = 0;
  const bool is_number = absl::SimpleAtod(word, &number);
  const TensorPtr rounded = make_floating_tensor(input.type->element, {}, {&number, 1});
  if (!is_number || std::isfinite(unpack_numbers(*rounded).front()) != std::isfinite(number))
    fail_value(input, fmt::format("'{}' is no such value. Give numbers of that type, or a .npy file", word));
  return rounded->bytes->read_all();
}

TensorPtr read_numbers_for(std::string_view text, const Declaration& input) {
  constexpr int64_t kMostFilled = int64_t{1} << 26;
  const ElementType type = input.type->element;
  if (!float_range(type) && !is_plain_integer(type) && type != ElementType::kBool)
    fail_value(input,
               "such values cannot be written as numbers. Make it an initializer when you export the model");
  const std::vector<std::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar("[](), \t\n"), absl::SkipEmpty());
  std::string raw_data;
  for (const std::string_view word : words)
    raw_data += float_range(type) ? floating_bytes(word, input) : integer_bytes(word, input);

  const std::optional<Dims> nested = nested_shape(text);
  if (!nested)
    fail_value(input, "the lists differ in length, or do not close. Write them like [[1,2],[3,4]]");
  const bool is_list = words.size() != 1 || !nested->empty();
  const Dims dims = nested->size() > 1 ? *nested : flat_shape(input, std::ssize(words), is_list);
  const int64_t count = element_count(dims).value_or(kMostFilled + 1);
  if (count == std::ssize(words)) return make_tensor(type, dims, std::move(raw_data));
  if (is_list || count > kMostFilled)
    fail_value(input, fmt::format("{} numbers do not fill it. Give one for each element, or a .npy file",
                                  words.size()));
  std::string filled;
  for (int64_t i = 0; i < count; ++i) filled += raw_data;
  return make_tensor(type, dims, std::move(filled));
}

TensorPtr read_any_value(std::string_view text, const Declaration& input) {
  if (text.ends_with(".npy")) return read_npy(text);
  if (input.type->element != ElementType::kString) return read_numbers_for(text, input);
  return make_string_tensor(Dims(input.type->shape ? input.type->shape->size() : 0, 1), {std::string(text)});
}

}  // namespace

TensorPtr read_input_value(std::string_view text, const Declaration& input) {
  if (!input.type) fail_value(input, "only a tensor can be a constant. Name another input");
  if (text.empty()) fail_value(input, "no value follows its name. Write NAME=VALUE");
  TensorPtr tensor = read_any_value(text, input);
  const auto fits = [](const StatedDim& dim, int64_t size) { return dim.size.value_or(size) == size; };
  if (tensor->type == input.type->element &&
      (!input.type->shape || std::ranges::equal(*input.type->shape, tensor->dims, fits)))
    return tensor;
  fail_value(input, fmt::format("the value is {}[{}]. Give one of the input's type and shape",
                                type_name(tensor->type), fmt::join(tensor->dims, ",")));
}

}  // namespace onnx_rewrite
