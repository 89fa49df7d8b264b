#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/ranges/interval.h"

namespace onnx_rewrite {

struct Atom;
using AtomPtr = std::shared_ptr<const Atom>;

/// A product of atoms, in order, times a coefficient.
struct Term {
  std::vector<AtomPtr> atoms;
  int64_t coefficient = 1;
};

/// A dimension, or an element of a small integer tensor: a number, an expression over symbols, or unknown.
/// An expression is a polynomial in a normal form, so that equal ones mostly look the same.
/// Arithmetic gives unknown where an operand is unknown, a number overflows or an expression grows long.
class Dim {
 public:
  Dim() = default;
  Dim(int64_t number);

  /// A size that equals only itself, whatever its name. One without a name cannot be written down.
  static Dim symbol(std::string name = {});

  /// `terms` may come in any order. `bounds` adds to what follows from them.
  static Dim of(std::vector<Term> terms, int64_t constant, Interval bounds = {});
  static Dim of(Atom atom);

  bool is_known() const { return is_known_; }
  std::optional<int64_t> number() const {
    return is_known_ && !terms_ ? std::optional(constant_) : std::nullopt;
  }
  Interval bounds() const { return bounds_; }

  std::span<const Term> terms() const { return terms_ ? *terms_ : std::span<const Term>(); }
  int64_t constant() const { return constant_; }

  /// Null unless it is one atom and nothing else.
  const Atom* as_atom() const;

  /// The same, now known to be the size of an axis. An unknown one becomes a new symbol.
  Dim as_size(int least = 0) const;

  /// How many symbols and operations it takes to write down.
  int weight() const;

 private:
  bool is_known_ = false;
  int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
  Interval bounds_;
};

/// What a polynomial cannot take apart.
struct Atom {
  enum class Kind { kSymbol, kFloorDiv, kTruncDiv, kMin, kMax, kBroadcast, kFloatProduct };

  Kind kind = Kind::kSymbol;
  std::vector<Dim> operands;
  Interval bounds;
  uint64_t symbol_id = 0;
  std::string name;
};

/// An order of forms, not of values.
std::strong_ordering compare_forms(const Dim& a, const Dim& b);
std::strong_ordering compare_forms(const Atom& a, const Atom& b);

/// Whether they are equal in every run. False says nothing.
bool is_same(const Dim& a, const Dim& b);

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator*(const Dim& a, const Dim& b);

/// Nothing unless `divisor` divides `dividend` as a polynomial.
std::optional<Dim> exact_quotient(const Dim& dividend, const Dim& divisor);

}  // namespace onnx_rewrite
