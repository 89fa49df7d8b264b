#include "passes/convert/float16/magnitude.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "analysis/constants/parameters.h"
#include "passes/convert/float16/operators.h"
#include "passes/convert/float16/weights.h"

namespace onnx_rewrite::float16 {
namespace {

using Kind = Magnitude::Kind;
using Operands = std::span<const Magnitude>;

Magnitude with_peak(Magnitude magnitude, double peak) {
  magnitude.peak = std::isnan(peak) ? 0 : peak;  // Zero times an unknown count.
  if (magnitude.kind == Kind::kLarge && peak <= kLargestFloat16) magnitude.kind = Kind::kPlain;
  return magnitude;
}

Magnitude of_kind(Kind kind, const Magnitude& source) {
  const double peak = kind == Kind::kPlain ? kOrdinaryPeak : std::numeric_limits<double>::infinity();
  return {.kind = kind, .peak = peak, .is_fixed = source.is_fixed, .is_rough = source.is_rough};
}

Magnitude of_sum(Operands terms) {
  const auto is_uncentered = [](const Magnitude& term) { return term.kind == Kind::kUncentered; };
  Magnitude sum = either_of(terms);
  if (std::ranges::all_of(terms, is_uncentered)) return of_kind(Kind::kPlain, sum);
  // With an epsilon, its small numbers matter again.
  sum.is_rough = sum.is_rough && std::ranges::none_of(terms, &Magnitude::vanishes);
  if (!sum.is_bound) return sum;
  sum.peak = 0;
  for (const Magnitude& term : terms) sum.peak += term.peak;
  return sum;
}

/// TensorFlow writes a norm as `x * inverse + (bias - mean * inverse)`.
bool has_further_product(const Value& inverse) {
  return std::ranges::count_if(inverse.uses(),
                               [](const Use& use) { return use.node && use.node->is("Mul"); }) > 1;
}

Magnitude of_product(const Node& node, Operands factors) {
  const Magnitude both = either_of(factors);
  for (size_t i = 0; i < 2; ++i) {
    if (factors[i].kind != Kind::kInverse || factors[1 - i].is_fixed) continue;
    return of_kind(has_further_product(*node.input(i)) ? Kind::kUncentered : Kind::kPlain, both);
  }
  // Two activations are seldom at their peaks together.
  const bool is_of_guesses = !factors[0].is_bound && !factors[1].is_bound;
  return with_peak(both, factors[0].peak * factors[1].peak / (is_of_guesses ? kOrdinaryPeak : 1));
}

double least_divisor(const Value* value, const Magnitude& divisor) {
  const Value* source = stored_source(value);
  const TensorPtr stored = source ? stored_floats(*source) : nullptr;
  return stored ? smallest_from(*stored, std::numeric_limits<double>::min()) : divisor.typical();
}

Magnitude of_quotient(const Value* divisor, const Magnitude& above, const Magnitude& below) {
  if (below.is_fixed) return with_peak(above, above.peak / least_divisor(divisor, below));
  Magnitude result = above;
  result.is_fixed = false;
  result.is_rough = above.is_rough || below.is_rough;
  if (below.kind == Kind::kCount) return above.kind == Kind::kLarge ? of_kind(Kind::kPlain, result) : result;
  if (above.is_fixed && below.kind != Kind::kExponential) return of_kind(Kind::kInverse, result);
  const bool stays_square = above.kind == Kind::kSquare && below.kind != Kind::kSquare;
  return stays_square || (above.kind == Kind::kPlain && above.overflows()) ? result
                                                                           : of_kind(Kind::kPlain, result);
}

Magnitude of_power(const Value* value, const Magnitude& base, std::optional<double> exponent) {
  constexpr Magnitude kOne{.peak = 1, .is_bound = true, .is_fixed = true};
  if (!exponent) return of_kind(Kind::kExponential, base);
  if (*exponent < 0) return of_quotient(value, kOne, base);
  if (base.is_bound || base.kind == Kind::kCount) return with_peak(base, std::pow(base.peak, *exponent));
  if (*exponent > 1) return of_kind(Kind::kSquare, base);
  if (*exponent == 1 || base.kind == Kind::kInverse) return base;
  if (base.is_open_ended()) return of_kind(Kind::kPlain, base);
  return with_peak(base, std::pow(base.typical(), *exponent) * kOrdinaryPeak);
}

Magnitude of_arithmetic(const Node& node, Operands operands) {
  constexpr double kLargestLogarithm = 128;
  const Magnitude& first = operands[0];
  if (node.is_one_of({"Add", "Sub", "Sum"})) return of_sum(operands);
  if (node.is("Log")) return {.peak = kLargestLogarithm, .is_bound = true, .is_rough = first.is_rough};
  if (node.is("Sqrt")) return of_power(node.input(0), first, 0.5);
  if (node.is("Reciprocal")) return of_power(node.input(0), first, -1);
  if (node.is_one_of({"Cosh", "Exp", "Sinh"})) {
    const bool fits = first.is_bound && std::exp(first.peak) <= kLargestFloat16;
    return fits ? with_peak(first, std::exp(first.peak)) : of_kind(Kind::kExponential, {});
  }
  if (operands.size() < 2) return {};
  if (node.is("DequantizeLinear")) return {.is_fixed = is_parameter(node.input(0)), .is_rough = true};
  if (node.is("Pow")) return of_power(node.input(0), first, stored_number(node.input(1)));
  if (node.is("Div")) return of_quotient(node.input(1), first, operands[1]);
  return is_square(node) ? of_power(node.input(0), first, 2) : of_product(node, operands.first(2));
}

/// Training leaves a layer's results of ordinary size, unless its operands are plainly not.
Magnitude of_layer(const Node& node, Operands operands) {
  constexpr double kLargestOrdinaryGain = 4096;
  constexpr Magnitude kActivation{.is_rough = true};
  if (!node.is_one_of({"Conv", "ConvTranspose", "DeformConv", "Einsum", "Gemm", "MatMul"}))
    return kActivation;
  // A filter bank over a power spectrum still gives squares.
  if (is_square(node) || std::ranges::count(operands, Kind::kSquare, &Magnitude::kind) > 0)
    return of_kind(Kind::kSquare, kActivation);
  double gain = 1;
  double bias = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Magnitude& operand = operands[i];
    if (is_bias(node, i)) {
      bias = operand.is_open_ended() ? 1 : operand.typical();
    } else if (node.input(i) && operand.kind == Kind::kPlain &&
               (operand.is_fixed || !operand.is_in_range())) {
      gain *= operand.typical();
    }
  }
  gain = std::max(gain, bias);
  const bool is_ordinary = gain >= kSmallestNormalFloat16 && gain <= kLargestOrdinaryGain;
  return is_ordinary ? kActivation : with_peak(kActivation, gain * kOrdinaryPeak);
}

Magnitude of_clip(Operands operands) {
  Magnitude result = operands[0];
  const auto is_limit = [](const Magnitude& limit) { return limit.is_bound && limit.is_in_range(); };
  if (operands.size() == 3 && is_limit(operands[1]) && is_limit(operands[2]) && operands[2].peak > 0) {
    return {.peak = std::max(operands[1].peak, operands[2].peak),
            .is_bound = true,
            .is_fixed = result.is_fixed,
            .is_rough = result.is_rough};
  }
  result.is_rough = result.is_rough && std::ranges::none_of(operands, &Magnitude::vanishes);
  return result;
}

Magnitude of_total(const Node& node, const Magnitude& term, ShapeAnalysis& shapes) {
  Magnitude total = with_peak(term, term.peak * term_count(node, shapes));
  if (total.kind == Kind::kPlain && total.overflows() && !term.overflows()) total.kind = Kind::kLarge;
  return total;
}

Magnitude by_family(const Node& node, Operands operands, ShapeAnalysis& shapes) {
  Magnitude any = either_of(operands);
  switch (family_of(node)) {
    case Family::kMoves:
    case Family::kAverages:
    case Family::kReadsShape: return any;
    case Family::kKeepsSize:
      return node.is("Clip") && (operands.size() < 3 || node.input(1)) ? of_clip(operands) : any;
    case Family::kSaturates:
      return {.peak = node.is_one_of({"Acos", "Asin", "Atan"}) ? 4.0 : 1.0, .is_bound = true};
    case Family::kArithmetic: return of_arithmetic(node, operands);
    case Family::kSums: return of_total(node, any, shapes);
    case Family::kLayer: return of_layer(node, operands);
    case Family::kNorm: return {.is_rough = true};
    case Family::kRounds:
      return {
          .kind = Kind::kCount, .peak = any.is_bound ? any.peak + 1 : INT32_MAX, .is_bound = any.is_bound};
    case Family::kUnknown: break;
  }
  if (node.is_one_of({"CumProd", "Det", "ReduceProd"})) return of_kind(Kind::kExponential, any);
  if (node.is("ReduceSumSquare")) return of_kind(Kind::kSquare, any);
  return any.overflows() ? of_kind(std::max(any.kind, Kind::kLarge), any)
                         : Magnitude{.is_rough = any.is_rough};
}

/// What a count is to an activation that it meets. Integers of unknown range are mostly flags or samples.
Magnitude as_number(const Magnitude& operand) {
  if (operand.kind != Kind::kCount) return operand;
  if (!operand.is_bound) return {};
  return {.kind = operand.peak > kLargestFloat16 ? Kind::kLarge : Kind::kPlain,
          .peak = operand.peak,
          .is_bound = true};
}

}  // namespace

Magnitude either_of(std::span<const Magnitude> choices) {
  constexpr double kSmallestMarker = 1e9;
  Magnitude any{.peak = 0,
                .is_bound = std::ranges::all_of(choices, &Magnitude::is_bound),
                .is_fixed = std::ranges::all_of(choices, &Magnitude::is_fixed),
                .is_rough = std::ranges::any_of(choices, &Magnitude::is_rough)};
  for (const Magnitude& choice : choices) {
    const bool is_marker = choice.is_fixed && !any.is_fixed && choice.peak >= kSmallestMarker;
    any.kind = std::max({any.kind, choice.kind, is_marker ? Kind::kLarge : Kind::kPlain});
    const double as_guess = any.is_bound ? 0 : std::min(choice.typical(), 1.0) * kOrdinaryPeak;
    any.peak = std::max({any.peak, choice.peak, as_guess});
  }
  return any;
}

Magnitude magnitude_of_result(const Node& node, std::span<const Magnitude> operands, ShapeAnalysis& shapes) {
  const auto is_count = [](const Magnitude& operand) { return operand.kind == Kind::kCount; };
  if (operands.empty()) return {};
  if (std::ranges::none_of(operands, is_count)) return by_family(node, operands, shapes);
  const Family family = family_of(node);
  const bool goes_on_counting =
      family != Family::kLayer && family != Family::kNorm && family != Family::kSaturates &&
      std::ranges::all_of(operands, [&](const Magnitude& each) { return is_count(each) || each.is_fixed; });
  if (goes_on_counting) {
    const Magnitude result = by_family(node, operands, shapes);
    return {.kind = Kind::kCount, .peak = result.peak, .is_bound = result.is_bound};
  }
  std::vector<Magnitude> numbers(operands.begin(), operands.end());
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i != 1 || !node.is("Div")) numbers[i] = as_number(numbers[i]);
  }
  Magnitude result = by_family(node, numbers, shapes);
  result.is_rough = result.is_rough && !node.is_one_of({"Add", "Sub"});  // A position has digits to lose.
  return result;
}

}  // namespace onnx_rewrite::float16
