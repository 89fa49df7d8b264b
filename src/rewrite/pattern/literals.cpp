#include "rewrite/pattern/literals.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/constants/constants.h"
#include "ir/elements.h"
#include "ir/floats.h"

namespace onnx_rewrite::pattern {
namespace {

std::optional<int64_t> to_integer(double number, ElementType type) {
  // A double cannot hold the largest int64, which Slice takes for an open end.
  if (type == ElementType::kInt64 && number == 0x1p63) return std::numeric_limits<int64_t>::max();
  const bool is_signed = is_signed_integer(type);
  const int bits = type == ElementType::kBool ? 1 : std::min(bit_width(type) - (is_signed ? 1 : 0), 63);
  const double end = std::ldexp(1, bits);
  if (number != std::trunc(number) || number >= end || number < (is_signed ? -end : 0)) return std::nullopt;
  return static_cast<int64_t>(number);
}

template <typename T>
bool hold_the_same(const AttributeValue& a, const AttributeValue& b) {
  return std::holds_alternative<T>(a) && std::holds_alternative<T>(b) && std::get<T>(a) == std::get<T>(b);
}

}  // namespace

double rounded_to(ElementType type, double number) {
  if (!float_range(type)) return number;
  return unpack_numbers(*make_floating_tensor(type, {}, {&number, 1})).front();
}

std::optional<std::vector<double>> elements_of(const Value& value) {
  constexpr int64_t kMostRead = 1 << 16;
  const TensorPtr tensor = constant_of(&value);
  return tensor && tensor->element_count() <= kMostRead ? read_numbers(*tensor) : std::nullopt;
}

TensorPtr to_tensor(const Numbers& numbers, ElementType type) {
  Dims dims = numbers.is_list ? Dims{std::ssize(numbers.elements)} : Dims{};
  if (float_range(type)) {
    const auto overflows = [&](double number) {
      return std::isfinite(number) && std::isinf(rounded_to(type, number));
    };
    return std::ranges::any_of(numbers.elements, overflows)
               ? nullptr
               : make_floating_tensor(type, std::move(dims), numbers.elements);
  }
  if ((!is_integer(type) && type != ElementType::kBool) || bit_width(type) < 8) return nullptr;
  std::string bytes;
  for (const double number : numbers.elements) {
    const std::optional<int64_t> integer = to_integer(number, type);
    if (!integer) return nullptr;
    for (int shift = 0; shift < bit_width(type); shift += 8) bytes += static_cast<char>(*integer >> shift);
  }
  return make_tensor(type, std::move(dims), std::move(bytes));
}

std::optional<Numbers> to_numbers(const AttributeValue& attribute) {
  if (const auto* number = std::get_if<int64_t>(&attribute)) return Numbers{{static_cast<double>(*number)}};
  if (const auto* number = std::get_if<float>(&attribute)) return Numbers{{*number}};
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute))
    return Numbers{std::vector<double>(list->begin(), list->end()), true};
  if (const auto* list = std::get_if<std::vector<float>>(&attribute))
    return Numbers{std::vector<double>(list->begin(), list->end()), true};
  return std::nullopt;
}

std::optional<AttributeValue> to_attribute(const Value& value) {
  const std::optional<std::vector<double>> elements = elements_of(value);
  const TensorPtr tensor = constant_of(&value);
  if (!elements || tensor->dims.size() > 1) return std::nullopt;
  const auto one_or_all = [&](auto list) {
    return tensor->dims.empty() ? AttributeValue(list.front()) : AttributeValue(std::move(list));
  };
  if (const auto integers = read_integers(*tensor)) return one_or_all(*integers);
  return one_or_all(std::vector<float>(elements->begin(), elements->end()));
}

bool are_equal(const AttributeValue& a, const AttributeValue& b) {
  const std::optional<Numbers> first = to_numbers(a);
  const std::optional<Numbers> second = to_numbers(b);
  if (first && second) return first->is_list == second->is_list && first->elements == second->elements;
  if (std::holds_alternative<TensorPtr>(a) && std::holds_alternative<TensorPtr>(b))
    return same_content(*std::get<TensorPtr>(a), *std::get<TensorPtr>(b));
  return hold_the_same<std::string>(a, b) || hold_the_same<std::vector<std::string>>(a, b);
}

}  // namespace onnx_rewrite::pattern
