#include "analysis/shapes/dim.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

namespace onnx_rewrite {
namespace {

constexpr int kMaxWeight = 64;

std::strong_ordering compare_atoms(const AtomPtr& a, const AtomPtr& b) { return compare_forms(*a, *b); }

bool atom_before(const AtomPtr& a, const AtomPtr& b) { return compare_atoms(a, b) < 0; }

/// The highest degree first. Multiplication keeps this order, which long division relies on.
std::strong_ordering compare_products(const Term& a, const Term& b) {
  if (a.atoms.size() != b.atoms.size()) return b.atoms.size() <=> a.atoms.size();
  return std::lexicographical_compare_three_way(a.atoms.begin(), a.atoms.end(), b.atoms.begin(),
                                                b.atoms.end(), compare_atoms);
}

/// Beyond 2^53 a double no longer counts, so such a bound is given up.
Interval safely(Interval bounds) {
  constexpr double kLastExact = 9007199254740991;
  const Interval all;
  return {bounds.low < -kLastExact ? all.low : std::min(bounds.low, kLastExact),
          bounds.high > kLastExact ? all.high : std::max(bounds.high, -kLastExact)};
}

Interval exactly(int64_t number) {
  return safely({static_cast<double>(number), static_cast<double>(number)});
}

Interval bounds_of(std::span<const Term> terms, int64_t constant) {
  Interval total = exactly(constant);
  for (const Term& term : terms) {
    Interval bounds = exactly(term.coefficient);
    for (const AtomPtr& atom : term.atoms) bounds = safely(product(bounds, atom->bounds));
    total = safely(sum(total, bounds));
  }
  return total;
}

/// With the constant as the last one.
std::vector<Term> all_terms(const Dim& dim) {
  std::vector<Term> terms(dim.terms().begin(), dim.terms().end());
  if (dim.constant() != 0) terms.push_back({.coefficient = dim.constant()});
  return terms;
}

std::optional<Term> divide(const Term& dividend, const Term& divisor) {
  if (dividend.coefficient == INT64_MIN || dividend.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  if (!std::ranges::includes(dividend.atoms, divisor.atoms, atom_before)) return std::nullopt;
  Term quotient{.coefficient = dividend.coefficient / divisor.coefficient};
  std::ranges::set_difference(dividend.atoms, divisor.atoms, std::back_inserter(quotient.atoms), atom_before);
  return quotient;
}

}  // namespace

Dim::Dim(int64_t number) : is_known_(true), constant_(number), bounds_(exactly(number)) {}

Dim Dim::symbol(std::string name) {
  static std::atomic<uint64_t> last_id = 0;
  return of({.bounds = {.low = 0}, .symbol_id = ++last_id, .name = std::move(name)});
}

Dim Dim::of(Atom atom) { return of({{.atoms = {std::make_shared<const Atom>(std::move(atom))}}}, 0); }

Dim Dim::of(std::vector<Term> terms, int64_t constant, Interval bounds) {
  for (Term& term : terms) std::ranges::sort(term.atoms, atom_before);
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return compare_products(a, b) < 0; });
  std::vector<Term> merged;
  for (Term& term : terms) {
    const bool is_new = !term.atoms.empty() && (merged.empty() || compare_products(merged.back(), term) != 0);
    if (is_new) {
      merged.push_back(std::move(term));
      continue;
    }
    int64_t& total = term.atoms.empty() ? constant : merged.back().coefficient;
    if (__builtin_add_overflow(total, term.coefficient, &total)) return {};
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  Dim dim(constant);
  if (merged.empty()) return dim;
  const Interval implied = bounds_of(merged, constant);
  dim.bounds_ = {std::max(implied.low, bounds.low), std::min(implied.high, bounds.high)};
  dim.terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  return dim.weight() > kMaxWeight ? Dim() : dim;
}

const Atom* Dim::as_atom() const {
  const bool is_atom =
      constant_ == 0 && terms().size() == 1 && terms()[0].coefficient == 1 && terms()[0].atoms.size() == 1;
  return is_atom ? terms()[0].atoms[0].get() : nullptr;
}

Dim Dim::as_size(int least) const {
  if (number() >= 0) return *this;
  Dim size = is_known_ && bounds_.high >= least ? *this : symbol();
  size.bounds_.low = std::max<double>(least, size.bounds_.low);
  return size;
}

int Dim::weight() const {
  int total = 0;
  for (const Term& term : terms()) {
    for (const AtomPtr& atom : term.atoms) {
      ++total;
      for (const Dim& operand : atom->operands) total += operand.weight();
    }
  }
  return total;
}

std::strong_ordering compare_forms(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  if (const auto order = std::pair(a.kind, a.symbol_id) <=> std::pair(b.kind, b.symbol_id); order != 0)
    return order;
  return std::lexicographical_compare_three_way(
      a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
      [](const Dim& x, const Dim& y) { return compare_forms(x, y); });
}

std::strong_ordering compare_forms(const Dim& a, const Dim& b) {
  const auto compare_terms = [](const Term& x, const Term& y) {
    const auto order = compare_products(x, y);
    return order != 0 ? order : x.coefficient <=> y.coefficient;
  };
  if (a.terms().data() == b.terms().data()) return a.constant() <=> b.constant();
  const auto order = std::lexicographical_compare_three_way(
      a.terms().begin(), a.terms().end(), b.terms().begin(), b.terms().end(), compare_terms);
  return order != 0 ? order : a.constant() <=> b.constant();
}

bool is_same(const Dim& a, const Dim& b) { return a.is_known() && b.is_known() && compare_forms(a, b) == 0; }

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (a.number() == 0 || b.number() == 0) return a.number() == 0 ? b : a;
  if (int64_t total = 0; a.number() && b.number())
    return __builtin_add_overflow(a.constant(), b.constant(), &total) ? Dim() : total;
  std::vector<Term> terms = all_terms(a);
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Dim::of(std::move(terms), b.constant(), safely(sum(a.bounds(), b.bounds())));
}

Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.number() == 0 || b.number() == 0) return 0;
  if (!a.is_known() || !b.is_known()) return {};
  if (a.number() == 1 || b.number() == 1) return a.number() == 1 ? b : a;
  if (int64_t total = 0; a.number() && b.number())
    return __builtin_mul_overflow(a.constant(), b.constant(), &total) ? Dim() : total;
  std::vector<Term> terms;
  const std::vector<Term> right_terms = all_terms(b);
  for (const Term& left : all_terms(a)) {
    for (const Term& right : right_terms) {
      Term& term = terms.emplace_back(left);
      term.atoms.insert(term.atoms.end(), right.atoms.begin(), right.atoms.end());
      if (__builtin_mul_overflow(left.coefficient, right.coefficient, &term.coefficient)) return {};
    }
  }
  return Dim::of(std::move(terms), 0, safely(product(a.bounds(), b.bounds())));
}

std::optional<Dim> exact_quotient(const Dim& dividend, const Dim& divisor) {
  if (!divisor.is_known() || divisor.number() == 0) return std::nullopt;
  const Term leading = all_terms(divisor).front();
  Dim quotient = 0;
  for (Dim rest = dividend; rest.number() != 0;) {
    const std::optional<Term> step =
        rest.is_known() ? divide(all_terms(rest).front(), leading) : std::nullopt;
    if (!step || !quotient.is_known()) return std::nullopt;
    const Dim part = Dim::of({*step}, 0);
    quotient = quotient + part;
    rest = rest - part * divisor;
  }
  return quotient;
}

}  // namespace onnx_rewrite
