#include "analysis/shapes/facts.h"

#include <algorithm>

#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

std::optional<std::vector<Dim>> either_of(const std::optional<std::vector<Dim>>& a,
                                          const std::optional<std::vector<Dim>>& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  std::vector<Dim> common(a->size());
  for (size_t i = 0; i < common.size(); ++i) {
    if (is_same((*a)[i], (*b)[i]))
      common[i] = (*a)[i].bounds().low <= (*b)[i].bounds().low ? (*a)[i] : (*b)[i];
  }
  return common;
}

/// Arithmetic on sizes is taken not to overflow int32, unless its own numbers come close to that, as a
/// hash's do. A narrower type may well wrap around.
bool leaves_room(const Dim& expression, ElementType type) {
  if (type != ElementType::kInt32 && type != ElementType::kInt64) return false;
  const int64_t largest_offset = int64_t{1} << (bit_width(type) - 2);
  const int64_t largest_factor = int64_t{1} << (type == ElementType::kInt32 ? 20 : 32);
  const auto is_within = [](int64_t number, int64_t bound) { return number >= -bound && number <= bound; };
  return is_within(expression.constant(), largest_offset) &&
         std::ranges::all_of(expression.terms(),
                             [&](const Term& term) { return is_within(term.coefficient, largest_factor); });
}

bool fits(const Dim& element, ElementType type) {
  const std::optional<int64_t> number = element.number();
  if (!number) return leaves_room(element, type);
  if (type == ElementType::kBool) return *number == 0 || *number == 1;
  const int width = bit_width(type);
  if (is_signed_integer(type)) return *number >> (width - 1) == 0 || *number >> (width - 1) == -1;
  return *number >> std::min(width, 63) == 0;
}

}  // namespace

Facts facts_of(const TensorPtr& constant) {
  Facts facts{.type = constant->type,
              .shape = Shape(constant->dims.begin(), constant->dims.end()),
              .constant = constant};
  if (constant->element_count() > kMaxContents) return facts;
  if (const auto numbers = read_integers(*constant)) facts.contents.emplace(numbers->begin(), numbers->end());
  return facts;
}

bool has_known_numbers(const Facts& facts) {
  return facts.contents && std::ranges::all_of(*facts.contents, [](const Dim& element) {
           return element.number().has_value();
         });
}

TensorPtr tensor_of_contents(const Facts& facts) {
  const auto numbers = known_numbers(facts.contents);
  if (!numbers || bit_width(facts.type) < 8) return nullptr;
  std::string raw_data;
  for (const int64_t& number : *numbers)
    raw_data.append(reinterpret_cast<const char*>(&number), bit_width(facts.type) / 8);
  return make_tensor(facts.type, *numbers_of(*facts.shape), std::move(raw_data));
}

Facts either_of(const Facts& a, const Facts& b) {
  Facts facts{.shape = either_of(a.shape, b.shape), .contents = either_of(a.contents, b.contents)};
  // ONNX lets only the shapes differ, so one side is enough to tell the type. An optional may stand in for
  // its element.
  if (a.container_type != b.container_type) return {};
  facts.container_type = a.container_type;
  facts.type = a.type == ElementType::kUndefined ? b.type : a.type;
  return facts;
}

std::optional<std::vector<int64_t>> numbers_of(std::span<const Dim> dims) {
  std::vector<int64_t> numbers;
  numbers.reserve(dims.size());
  for (const Dim& dim : dims) {
    if (!dim.number()) return std::nullopt;
    numbers.push_back(*dim.number());
  }
  return numbers;
}

std::optional<int64_t> small_count(const std::optional<Shape>& shape) {
  const auto dims = known_numbers(shape);
  const std::optional<int64_t> count = dims ? element_count(*dims) : std::nullopt;
  return count <= kMaxContents ? count : std::nullopt;
}

void settle(Facts& facts) {
  if (facts.shape) {
    for (Dim& dim : *facts.shape) dim = dim.as_size();
  }
  if (!facts.contents) return;
  if ((!is_integer(facts.type) && facts.type != ElementType::kBool) ||
      small_count(facts.shape) != std::ssize(*facts.contents)) {
    facts.contents.reset();
    return;
  }
  std::ranges::replace_if(
      *facts.contents, [&](const Dim& element) { return !fits(element, facts.type); }, Dim());
}

Facts facts_of(const StatedType& stated, const std::function<Dim(const std::string& symbol)>& dim_of) {
  if (!stated.shape) return {.type = stated.element};
  Shape shape;
  for (const StatedDim& dim : *stated.shape) shape.push_back(dim.size ? Dim(*dim.size) : dim_of(dim.symbol));
  return {.type = stated.element, .shape = std::move(shape)};
}

StatedType static_type_of(const Facts& facts) {
  StatedType type{.element = facts.type};
  if (facts.shape) type.shape.emplace();
  for (const Dim& dim : facts.shape.value_or(Shape())) type.shape->push_back({.size = dim.number()});
  return type;
}

}  // namespace onnx_rewrite
