#include "passes/fuse/idiom_forms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/walk.h"

namespace onnx_rewrite::fuse {
namespace {

/// As far as a constant that was written in decimal and stored as a float can be off.
bool is_near(double number, double wanted) { return std::abs(number - wanted) <= 2e-6 * std::abs(wanted); }

/// A constant of one element may still add axes.
bool keeps_float_rank(const Value& x, const Node& last, ShapeAnalysis& shapes) {
  return shapes.element_type(x) == ElementType::kFloat && shapes.rank(x) &&
         shapes.rank(x) == shapes.rank(*last.output(0));
}

/// The operand beside a constant of one element, and that number. For a Mul or an Add.
std::optional<std::pair<const Value*, double>> beside_number(const Node* node) {
  for (const size_t side : {1, 0}) {
    const std::optional<double> number = node ? constant_number(node->input(side)) : std::nullopt;
    if (number && node->input(1 - side)) return std::pair(node->input(1 - side), *number);
  }
  return std::nullopt;
}

/// A few Muls, and Divs by a number, as one product.
struct Product {
  explicit Product(const Node& last) { multiply_operands(last); }

  double number = 1;
  std::vector<const Value*> factors;
  bool has_div = false;

 private:
  static bool is_product(const Node* node) {
    return node && node->input(0) && node->input(1) &&
           (node->is("Mul") || (node->is("Div") && constant_number(node->input(1))));
  }

  void multiply_operands(const Node& node) {
    constexpr int kMostNodes = 2;
    if (!is_product(&node)) return;
    ++nodes_;
    has_div |= node.is("Div");
    for (const size_t side : {0, 1}) {
      const Value* operand = node.input(side);
      if (const std::optional<double> constant = constant_number(operand)) {
        number *= node.is("Div") && side == 1 ? 1 / *constant : *constant;
      } else if (nodes_ < kMostNodes && has_one_reader(*operand) && is_product(operand->producer())) {
        multiply_operands(*operand->producer());
      } else {
        factors.push_back(operand);
      }
    }
  }

  int nodes_ = 0;
};

/// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

std::optional<Cubic> times(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a.at(i) * b.at(j) == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product.at(i + j) += a.at(i) * b.at(j);
    }
  }
  return product;
}

std::optional<Cubic> cubic_in(const Value* x, const Value* value, int depth = 0) {
  constexpr int kDeepest = 6;
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> number = constant_number(value)) return Cubic{*number};
  const Node* node = value && has_one_reader(*value) && depth < kDeepest ? value->producer() : nullptr;
  if (!node || !node->is_one_of({"Add", "Div", "Mul", "Pow"})) return std::nullopt;
  std::optional<Cubic> a = cubic_in(x, node->input(0), depth + 1);
  const std::optional<Cubic> b = a ? cubic_in(x, node->input(1), depth + 1) : std::nullopt;
  if (!b) return std::nullopt;
  if (node->is("Mul")) return times(*a, *b);
  if (node->is("Add")) {
    std::ranges::transform(*a, *b, a->begin(), std::plus());
    return a;
  }
  const double number = constant_number(node->input(1)).value_or(0);
  if (node->is("Div")) return number == 0 ? std::nullopt : times(*a, {1 / number});
  const std::optional<Cubic> square = times(*a, *a);
  if (number == 2 || !square) return number == 2 ? square : std::nullopt;
  return number == 3 ? times(*square, *a) : std::nullopt;
}

std::optional<double> bound_of(const Node& clip, std::string_view name, size_t input) {
  if (clip.attribute(name)) return clip.attribute_or<float>(name, 0);
  return constant_number(clip.input(input));
}

/// The `v` of `sqrt(v)` that the node divides by, or multiplies with the reciprocal of, and the other
/// operand.
struct Quotient {
  const Value* dividend = nullptr;
  const Value* radicand = nullptr;
  const Node* inversion = nullptr;
};

Quotient quotient_by_root(const Node& node) {
  const auto radicand_of = [](const Value* root) {
    const Node* sqrt = owned_producer(root, "Sqrt");
    return sqrt ? sqrt->input(0) : nullptr;
  };
  if (node.is("Div")) return {node.input(0), radicand_of(node.input(1))};
  for (const size_t side : {1, 0}) {
    const Value* other = node.input(1 - side);
    if (const Node* inverse = owned_producer(node.input(side), "Reciprocal"))
      return {other, radicand_of(inverse->input(0)), inverse};
    if (const Node* div = owned_producer(node.input(side), "Div"); div && constant_number(div->input(0)) == 1)
      return {other, radicand_of(div->input(1)), div};
    if (const Node* pow = owned_producer(node.input(side), "Pow");
        pow && constant_number(pow->input(1)) == -0.5)
      return {other, pow->input(0), pow};
  }
  return {};
}

/// The first of the trailing axes that it keeps at length 1.
std::optional<int64_t> first_axis_of(const Node* mean, ShapeAnalysis& shapes) {
  const std::optional<Dims> axes = mean ? reduced_axes(*mean, shapes) : std::nullopt;
  if (!axes || axes->empty() || mean->attribute_or<int64_t>("keepdims", 1) != 1) return std::nullopt;
  return axes->front() + std::ssize(*axes) == shapes.rank(*mean->input(0)) ? std::optional(axes->front())
                                                                           : std::nullopt;
}

/// The reader of `value` that applies an operand with the shape of the norm's axes.
const Node* affine_step(const Value& value, std::string_view op, const Norm& norm, ShapeAnalysis& shapes) {
  const Node* step = only_reader(value, op);
  const Value* operand = step ? other_operand(*step, &value) : nullptr;
  if (!operand || !shapes.of(*operand).shape) return nullptr;
  const Shape& own = *shapes.of(*operand).shape;
  return std::ranges::equal(own, std::span(*shapes.of(*norm.x).shape).subspan(norm.first_axis), is_same)
             ? step
             : nullptr;
}

}  // namespace

std::optional<HardGate> match_hard_gate(const Node& node, ShapeAnalysis& shapes) {
  const Product product(node);
  if (product.number == 1 || product.factors.size() > 2) return std::nullopt;
  for (const Value* gate : product.factors) {
    const Node* clip = owned_producer(gate, "Clip");
    const auto shifted = beside_number(clip ? owned_producer(clip->input(0), "Add") : nullptr);
    if (!shifted || bound_of(*clip, "min", 1) != 0) continue;
    const double limit = bound_of(*clip, "max", 2).value_or(0);
    if (limit <= 0 || !is_near(product.number * limit, 1) || !keeps_float_rank(*shifted->first, node, shapes))
      continue;
    const Value* other = gate == product.factors.front() ? product.factors.back() : product.factors.front();
    return HardGate{shifted->first, other == gate ? nullptr : other, shifted->second, limit};
  }
  return std::nullopt;
}

std::optional<Gelu> match_gelu(const Node& node, ShapeAnalysis& shapes) {
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr Cubic kOfTanh{0, kSlope, 0, 0.044715 * kSlope};
  constexpr Cubic kOfErf{0, 1 / std::numbers::sqrt2};
  const Product product(node);
  if (product.number != 0.5 || product.factors.size() != 2) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const Value* x = product.factors[1 - side];
    const Value* sum = product.factors[side];
    const auto shifted = beside_number(owned_producer(sum, "Add"));
    if (!shifted || shifted->second != 1) continue;
    const Node* tanh = owned_producer(shifted->first, "Tanh");
    const Node* gate = tanh ? tanh : owned_producer(shifted->first, "Erf");
    const std::optional<Cubic> argument = gate ? cubic_in(x, gate->input(0)) : std::nullopt;
    if (!argument || !std::ranges::equal(*argument, tanh ? kOfTanh : kOfErf, is_near) ||
        !keeps_float_rank(*x, node, shapes))
      continue;
    const Node* div = producer_if(gate->input(0), "Div");
    const bool halves_gate = beside_number(sum->uses().front().node).has_value();
    return Gelu{x, tanh != nullptr, div && div->input(0) == x && !product.has_div && !halves_gate};
  }
  return std::nullopt;
}

std::optional<Norm> match_norm(const Node& node, ShapeAnalysis& shapes) {
  const Quotient quotient = quotient_by_root(node);
  const auto variance = beside_number(owned_producer(quotient.radicand, "Add"));
  const Node* mean = variance ? owned_producer(variance->first, "ReduceMean") : nullptr;
  const Value* x = quotient.dividend;
  if (!mean || !x || !(variance->second >= 0) || !keeps_float_rank(*x, node, shapes)) return std::nullopt;
  const Node* pow = owned_producer(mean->input(0), "Pow");
  const Node* square = pow ? pow : owned_producer(mean->input(0), "Mul");
  if (!square || square->input(0) != x || (pow ? constant_number(pow->input(1)) != 2 : square->input(1) != x))
    return std::nullopt;
  const std::optional<int64_t> axis = first_axis_of(mean, shapes);
  if (!axis) return std::nullopt;

  Norm norm{.x = x, .first_axis = *axis, .epsilon = variance->second};
  const Node* centering = x->uses().size() == (pow ? 2 : 3) ? producer_if(x, "Sub") : nullptr;
  const Node* average = centering ? owned_producer(centering->input(1), "ReduceMean") : nullptr;
  norm.is_centered =
      average && average->input(0) == centering->input(0) && first_axis_of(average, shapes) == axis;
  if (norm.is_centered) norm.x = centering->input(0);
  norm.is_as_runtimes_match =
      pow && (!quotient.inversion || (!norm.is_centered && quotient.inversion->is("Div")));
  norm.scaling = affine_step(*node.output(0), "Mul", norm, shapes);
  if (!norm.scaling) return norm;
  norm.scale = other_operand(*norm.scaling, node.output(0));
  if (norm.is_centered) norm.shifting = affine_step(*norm.scaling->output(0), "Add", norm, shapes);
  if (norm.shifting) norm.bias = other_operand(*norm.shifting, norm.scaling->output(0));
  return norm;
}

}  // namespace onnx_rewrite::fuse
