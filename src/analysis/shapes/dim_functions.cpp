#include "analysis/shapes/dim_functions.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace onnx_rewrite {
namespace {

using Kind = Atom::Kind;

int64_t floor_quotient(int64_t a, int64_t positive) { return a / positive - (a % positive < 0 ? 1 : 0); }

int64_t floor_remainder(int64_t a, int64_t positive) {
  return a % positive + (a % positive < 0 ? positive : 0);
}

/// The operands of a min, max or broadcast. Anything else is its own one operand.
std::span<const Dim> members(const Dim& dim, Kind kind) {
  const Atom* atom = dim.as_atom();
  return atom && atom->kind == kind ? std::span(atom->operands) : std::span(&dim, 1);
}

/// An operation in which order, grouping and repetition do not matter. It drops what another operand absorbs.
Dim combine(Kind kind, const Dim& a, const Dim& b, Interval bounds, bool (*absorbs)(const Dim&, const Dim&)) {
  std::vector<Dim> operands;
  for (const Dim* side : {&a, &b}) {
    for (const Dim& member : members(*side, kind)) {
      if (std::ranges::any_of(operands, [&](const Dim& kept) { return absorbs(kept, member); })) continue;
      std::erase_if(operands, [&](const Dim& kept) { return absorbs(member, kept); });
      operands.push_back(member);
    }
  }
  if (operands.size() == 1) return operands.front();
  std::ranges::sort(operands, [](const Dim& x, const Dim& y) { return compare_forms(x, y) > 0; });
  return Dim::of({.kind = kind, .operands = std::move(operands), .bounds = bounds});
}

/// If `b` is 1 or they are equal, `a` is the result. So it is for `min(a, 512)`: that is 1 only where `a` is.
bool absorbs_in_broadcast(const Dim& a, const Dim& b) {
  if (is_same(a, b) || b.number() == 1 || (a.number() && a.number() != 1)) return true;
  return std::ranges::all_of(members(b, Kind::kMin),
                             [&](const Dim& bound) { return is_same(bound, a) || bound.number() > 1; }) &&
         !b.number();
}

Dim quotient_atom(Kind kind, const Dim& dividend, const Dim& divisor) {
  Interval bounds;
  if (const std::optional<int64_t> number = divisor.number()) {
    const auto by = static_cast<double>(*number);
    bounds = {std::floor(dividend.bounds().low / by), std::ceil(dividend.bounds().high / by)};
  } else if (dividend.bounds().low >= 0) {
    bounds = {0, dividend.bounds().high};
  }
  return Dim::of({.kind = kind, .operands = {dividend, divisor}, .bounds = bounds});
}

/// For a dividend whose coefficients are all below the divisor and not negative.
Dim floor_div_of_remainder(std::vector<Term> terms, int64_t constant, int64_t divisor) {
  int64_t common = divisor;
  for (const Term& term : terms) common = std::gcd(common, term.coefficient);
  for (Term& term : terms) term.coefficient /= common;
  const Dim dividend = Dim::of(std::move(terms), constant / common);
  if (dividend.number()) return 0;
  // (x//m + c)//n is (x + c*m)//(m*n), which keeps a stack of strided layers short.
  const Dim lone = dividend - dividend.constant();
  const Atom* inner = lone.as_atom();
  if (inner && inner->kind == Kind::kFloorDiv && inner->operands[1].number()) {
    const Dim& inner_divisor = inner->operands[1];
    return floor_div(inner->operands[0] + inner_divisor * dividend.constant(),
                     inner_divisor * (divisor / common));
  }
  return dividend.is_known() ? quotient_atom(Kind::kFloorDiv, dividend, divisor / common) : Dim();
}

Dim floor_div_by_number(const Dim& dividend, int64_t divisor) {
  std::vector<Term> whole;
  std::vector<Term> remainder;
  for (const Term& term : dividend.terms()) {
    whole.push_back({term.atoms, floor_quotient(term.coefficient, divisor)});
    remainder.push_back({term.atoms, floor_remainder(term.coefficient, divisor)});
  }
  const Dim quotient =
      Dim::of(std::move(whole), floor_quotient(dividend.constant(), divisor)) +
      floor_div_of_remainder(std::move(remainder), floor_remainder(dividend.constant(), divisor), divisor);
  return quotient.is_known() && dividend.bounds().low >= 0 ? quotient.as_size() : quotient;
}

Dim evaluate(Kind kind, const Dim& a, const Dim& b) {
  switch (kind) {
    case Kind::kFloorDiv: return floor_div(a, b);
    case Kind::kTruncDiv: return trunc_div(a, b);
    case Kind::kMin: return min_of(a, b);
    case Kind::kMax: return max_of(a, b);
    case Kind::kFloatProduct: return float_product(a, b);
    default: return broadcast_of(a, b);
  }
}

Dim substitute(const AtomPtr& atom, const std::function<Dim(const AtomPtr&)>& replace) {
  if (atom->kind == Kind::kSymbol) return replace(atom);
  Dim result = substitute(atom->operands.front(), replace);
  for (const Dim& operand : std::span(atom->operands).subspan(1)) {
    result = evaluate(atom->kind, result, substitute(operand, replace));
  }
  return result;
}

}  // namespace

bool is_at_most(const Dim& a, const Dim& b) {
  if (a.number() && b.number()) return *a.number() <= *b.number();
  return std::ranges::any_of(members(a, Kind::kMin),
                             [&](const Dim& above_a) {
                               return std::ranges::any_of(members(b, Kind::kMax), [&](const Dim& below_b) {
                                 return (below_b - above_a).bounds().low >= 0;
                               });
                             }) ||
         (b - a).bounds().low >= 0;
}

Dim floor_div(const Dim& dividend, const Dim& divisor) {
  if (!dividend.is_known() || divisor.bounds().low < 0 || divisor.number() == 0) return {};
  if (const std::optional<int64_t> number = divisor.number()) return floor_div_by_number(dividend, *number);
  return exact_quotient(dividend, divisor).value_or(quotient_atom(Kind::kFloorDiv, dividend, divisor));
}

Dim ceil_div(const Dim& dividend, const Dim& divisor) { return floor_div(dividend + (divisor - 1), divisor); }

Dim trunc_div(const Dim& dividend, const Dim& divisor) {
  if (!dividend.is_known() || divisor.bounds().low < 0 || divisor.number() == 0) return {};
  if (dividend.bounds().low >= 0) return floor_div(dividend, divisor);
  if (dividend.bounds().high <= 0) return ceil_div(dividend, divisor);
  return exact_quotient(dividend, divisor).value_or(quotient_atom(Kind::kTruncDiv, dividend, divisor));
}

Dim min_of(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return {};
  return combine(Kind::kMin, a, b, minimum(a.bounds(), b.bounds()), is_at_most);
}

Dim max_of(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return {};
  return combine(Kind::kMax, a, b, maximum(a.bounds(), b.bounds()),
                 [](const Dim& x, const Dim& y) { return is_at_most(y, x); });
}

Dim product_of(std::span<const Dim> dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

Dim broadcast_of(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) {
    const Dim& other = a.is_known() ? a : b;
    return other.number() && other.number() != 1 ? other : Dim();
  }
  if (is_same(a, b)) return a;
  const Interval bounds{std::max(0.0, std::min(a.bounds().low, b.bounds().low)),
                        std::max(a.bounds().high, b.bounds().high)};
  return combine(Kind::kBroadcast, a, b, bounds, absorbs_in_broadcast);
}

Dim float_product(const Dim& size, const Dim& factor) {
  constexpr double kLastExact = 0x1p24;
  constexpr float kLargest = 1e15F;
  Dim exact = size * factor;
  if (!exact.is_known() || exact.bounds().high <= kLastExact) return exact;
  if (size.number() && factor.number()) {
    const float product = static_cast<float>(*size.number()) * static_cast<float>(*factor.number());
    return product < kLargest ? Dim(static_cast<int64_t>(product)) : Dim();
  }
  const Interval bounds{.low = std::clamp(exact.bounds().low, 0.0, kLastExact)};
  return Dim::of({.kind = Kind::kFloatProduct, .operands = {size, factor}, .bounds = bounds});
}

Dim substitute(const Dim& dim, const std::function<Dim(const AtomPtr&)>& replace) {
  if (!dim.is_known()) return {};
  Dim total = dim.constant();
  for (const Term& term : dim.terms()) {
    Dim product = term.coefficient;
    for (const AtomPtr& atom : term.atoms) product = product * substitute(atom, replace);
    total = total + product;
  }
  return total.is_known() && dim.bounds().low >= 0 ? total.as_size() : total;
}

void for_each_symbol(const Dim& dim, const std::function<void(const AtomPtr&)>& visit) {
  for (const Term& term : dim.terms()) {
    for (const AtomPtr& atom : term.atoms) {
      if (atom->kind == Kind::kSymbol) visit(atom);
      for (const Dim& operand : atom->operands) for_each_symbol(operand, visit);
    }
  }
}

std::vector<std::string> symbol_names_in(const Dim& dim) {
  std::set<std::string> names;
  for_each_symbol(dim, [&](const AtomPtr& symbol) { names.insert(symbol->name); });
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace onnx_rewrite
