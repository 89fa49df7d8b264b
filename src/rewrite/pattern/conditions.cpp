// A condition holds only if it is certain: one about an unknown type or rank fails, whatever it compares.
#include "rewrite/pattern/conditions.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "analysis/constants/constants.h"
#include "analysis/ranges/float_ranges.h"
#include "analysis/shapes/shapes.h"
#include "ir/graph.h"
#include "rewrite/pattern/literals.h"
#include "rewrite/pattern/match.h"

namespace onnx_rewrite::pattern {
namespace {

using Test = decltype(Condition::holds);
using Scalar = std::variant<double, std::string>;
using Scalars = std::vector<Scalar>;

/// The left side of a comparison.
struct Measured {
  Scalars elements;
  ElementType type = ElementType::kUndefined;  ///< The right side is rounded to it.
};

using Quantity = std::function<std::optional<Measured>(const Match&, ShapeAnalysis&)>;

struct Predicate {
  std::string_view name;
  size_t arity;
  bool (*holds)(const Value& first, const Value& last, ShapeAnalysis&);
};

bool have_same_type(const Value& a, const Value& b, ShapeAnalysis& shapes) {
  return shapes.element_type(a) != ElementType::kUndefined &&
         shapes.element_type(a) == shapes.element_type(b);
}

constexpr auto kPredicates = std::to_array<Predicate>({
    {"constant", 1, [](const Value& x, const Value&, ShapeAnalysis&) { return constant_of(&x) != nullptr; }},
    {"single_reader", 1, [](const Value& x, const Value&, ShapeAnalysis&) { return x.uses().size() == 1; }},
    {"no_negative_zero", 1,
     [](const Value& x, const Value&, ShapeAnalysis& shapes) { return !may_hold_negative_zero(x, shapes); }},
    {"same_type", 2, have_same_type},
    {"same_shape", 2, have_same_shape},
});

std::optional<Measured> measure_integer(std::optional<int64_t> number) {
  return number ? std::optional(Measured{{static_cast<double>(*number)}}) : std::nullopt;
}

std::optional<Measured> measure_type(const Value& value, ShapeAnalysis& shapes) {
  const ElementType type = shapes.element_type(value);
  if (type == ElementType::kUndefined) return std::nullopt;
  return Measured{{std::string(type_name(type))}};
}

std::optional<Measured> measure_constant(const Value& value) {
  const auto elements = elements_of(value);
  if (!elements) return std::nullopt;
  return Measured{Scalars(elements->begin(), elements->end()), constant_of(&value)->type};
}

std::optional<Measured> measure_attribute(const BoundAttribute& attribute) {
  if (!attribute.value) return std::nullopt;
  const AttributeValue& value = *attribute.value;
  if (const auto* text = std::get_if<std::string>(&value)) return Measured{{*text}};
  const std::optional<Numbers> numbers = to_numbers(value);
  if (!numbers) return std::nullopt;
  const bool is_float =
      std::holds_alternative<float>(value) || std::holds_alternative<std::vector<float>>(value);
  return Measured{Scalars(numbers->elements.begin(), numbers->elements.end()),
                  is_float ? ElementType::kFloat : ElementType::kInt64};
}

bool stand_in(std::string_view relation, const Scalar& left, const Scalar& right) {
  if (left.index() != right.index()) return false;
  if (relation == "<") return left < right;
  if (relation == "<=") return left <= right;
  if (relation == ">") return left > right;
  if (relation == ">=") return left >= right;
  return (left == right) != (relation == "!=");
}

struct Comparison {
  std::string_view relation;
  Scalars right;
  bool is_with_list = false;

  bool holds_for(const Measured& left) const {
    Scalars rounded = right;
    for (Scalar& each : rounded) {
      if (auto* number = std::get_if<double>(&each)) *number = rounded_to(left.type, *number);
    }
    if (is_with_list && relation != "in") return (left.elements == rounded) == (relation == "==");
    return std::ranges::all_of(left.elements, [&](const Scalar& element) {
      return std::ranges::any_of(rounded,
                                 [&](const Scalar& each) { return stand_in(relation, element, each); });
    });
  }
};

class ConditionParser {
 public:
  ConditionParser(Scanner& scanner, const Pattern& pattern) : scanner_(scanner), pattern_(pattern) {}

  Test run() && {
    for (const Predicate& predicate : kPredicates) {
      if (scanner_.accept(predicate.name)) return parse_predicate(predicate);
    }
    is_type_ = scanner_.is_at_word("type");
    is_attribute_ = scanner_.peek() == '@';
    Quantity quantity = parse_quantity();
    return [quantity = std::move(quantity), comparison = parse_comparison()](const Match& match,
                                                                             ShapeAnalysis& shapes) {
      const std::optional<Measured> measured = quantity(match, shapes);
      return measured && comparison.holds_for(*measured);
    };
  }

 private:
  /// With the token before it, and the one after it if there is one.
  std::string parse_value(std::string_view before, std::string_view after = {}) {
    scanner_.expect(before);
    const int line = scanner_.line();
    std::string name = scanner_.identifier("the name of a value");
    if (!pattern_.has_value(name)) fail_at(scanner_.file(), line, "the pattern has no value '{}'", name);
    if (!after.empty()) scanner_.expect(after);
    return name;
  }

  Test parse_predicate(const Predicate& predicate) {
    const std::string first = parse_value("(");
    const std::string last = predicate.arity == 2 ? parse_value(",") : first;
    scanner_.expect(")");
    return [=](const Match& match, ShapeAnalysis& shapes) {
      return predicate.holds(match.value(first), match.value(last), shapes);
    };
  }

  Quantity parse_quantity() {
    if (scanner_.accept("@")) return parse_attribute_variable();
    if (scanner_.accept("dim")) return parse_dim();
    if (scanner_.accept("opset"))
      return [](const Match& match, ShapeAnalysis&) { return measure_integer(match.root().graph().opset()); };
    if (scanner_.accept("type")) return of_value(measure_type);
    if (scanner_.accept("rank"))
      return of_value([](const Value& x, ShapeAnalysis& shapes) { return measure_integer(shapes.rank(x)); });
    if (scanner_.accept("value"))
      return of_value([](const Value& x, ShapeAnalysis&) { return measure_constant(x); });
    scanner_.fail_expected(
        "a condition (constant, value, type, rank, dim, opset, @name, single_reader, same_type, same_shape "
        "or "
        "no_negative_zero)");
  }

  Quantity of_value(std::optional<Measured> (*measure)(const Value&, ShapeAnalysis&)) {
    return [measure, name = parse_value("(", ")")](const Match& match, ShapeAnalysis& shapes) {
      return measure(match.value(name), shapes);
    };
  }

  Quantity parse_dim() {
    const std::string name = parse_value("(", ",");
    const int64_t axis = scanner_.integer();
    scanner_.expect(")");
    return [=](const Match& match, ShapeAnalysis& shapes) {
      return measure_integer(shapes.static_dim(match.value(name), axis));
    };
  }

  Quantity parse_attribute_variable() {
    const int line = scanner_.line();
    const std::string name = scanner_.identifier("a name after '@'");
    if (!pattern_.has_attribute_variable(name))
      fail_at(scanner_.file(), line, "the pattern has no '@{0}'. Bind it first, as in <{0} = @{0}>", name);
    return [=](const Match& match, ShapeAnalysis&) { return measure_attribute(*match.find_attribute(name)); };
  }

  Comparison parse_comparison() {
    constexpr std::array<std::string_view, 7> kRelations{"==", "!=", "in", "<=", ">=", "<", ">"};
    constexpr size_t kEqualities = 3;
    const auto allowed = std::span(kRelations).first(is_type_ ? kEqualities : kRelations.size());
    const auto found =
        std::ranges::find_if(allowed, [&](std::string_view each) { return scanner_.accept(each); });
    if (found == allowed.end())
      scanner_.fail_expected(is_type_ ? "==, != or in" : "==, !=, <, <=, >, >= or in");
    Comparison comparison{*found};
    if (*found == "in") scanner_.expect("[");
    comparison.is_with_list =
        *found == "in" ||
        (!is_type_ && std::cmp_less(found - allowed.begin(), kEqualities) && scanner_.accept("["));
    do {
      comparison.right.push_back(parse_scalar());
    } while (comparison.is_with_list && scanner_.accept(","));
    if (comparison.is_with_list) scanner_.expect("]");
    return comparison;
  }

  Scalar parse_scalar() {
    if (is_attribute_ && scanner_.peek() == '"') return scanner_.quoted("a string");
    if (!is_type_) return scanner_.number();
    const int line = scanner_.line();
    std::string name = scanner_.identifier("a type, such as float");
    if (onnx::PrimitiveTypeNameMap::Lookup(name) == 0)
      fail_at(scanner_.file(), line, "ONNX has no type '{}'. Write it as in float, float16 or int64", name);
    return name;
  }

  Scanner& scanner_;
  const Pattern& pattern_;
  bool is_type_ = false;
  bool is_attribute_ = false;
};

}  // namespace

void parse_conditions(Scanner& scanner, Pattern& pattern) {
  while (scanner.accept("where")) {
    const size_t first = pattern.conditions.size();
    do {
      pattern.conditions.push_back({ConditionParser(scanner, pattern).run()});
    } while (scanner.accept(","));
    if (!scanner.accept("else")) continue;
    const Refusal refusal{{scanner.label("a code for the refusal"), scanner.quoted("a reason in quotes")}};
    for (Condition& condition : std::span(pattern.conditions).subspan(first)) condition.refusal = refusal;
  }
}

}  // namespace onnx_rewrite::pattern
