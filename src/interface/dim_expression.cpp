#include "interface/dim_expression.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/ranges/bounds.h"

namespace onnx_rewrite {
namespace {

/// Exact, and in lowest terms. An overflow or a division by zero gives an undefined one, which spreads.
class Fraction {
 public:
  Fraction() = default;
  explicit Fraction(int64_t whole) : Fraction(whole, 1) {}

  std::optional<int64_t> whole() const { return bottom_ == 1 ? std::optional<int64_t>(top_) : std::nullopt; }

  Fraction operator-() const { return {-top_, bottom_}; }
  Fraction operator+(Fraction other) const {
    return {top_ * other.bottom_ + other.top_ * bottom_, bottom_ * other.bottom_};
  }
  Fraction operator-(Fraction other) const { return *this + -other; }
  Fraction operator*(Fraction other) const { return {top_ * other.top_, bottom_ * other.bottom_}; }
  Fraction operator/(Fraction other) const { return *this * Fraction(other.bottom_, other.top_); }
  Fraction operator%(Fraction other) const { return *this - (other * (*this / other).floor()); }

  Fraction floor() const {
    return bottom_ == 0 ? *this : Fraction((top_ / bottom_) - (top_ % bottom_ < 0 ? 1 : 0), 1);
  }

  Fraction min(Fraction other) const {
    const Fraction excess = *this - other;
    if (excess.bottom_ == 0) return {};
    return excess.top_ < 0 ? *this : other;
  }

  Fraction to_the(Fraction exponent) const {
    constexpr int64_t kLargestExponent = 62;
    const int64_t count = exponent.whole().value_or(-1);
    if (bottom_ == 0 || count < 0 || count > kLargestExponent) return {};
    Fraction power(1);
    for (int64_t i = 0; i < count; ++i) power = power * *this;
    return power;
  }

 private:
  Fraction(Int128 top, Int128 bottom) {
    if (bottom == 0 || std::max({top, -top, bottom, -bottom}) > INT64_MAX) return;
    const int64_t common =
        std::gcd(static_cast<int64_t>(top), static_cast<int64_t>(bottom)) * (bottom < 0 ? -1 : 1);
    top_ = top / common;
    bottom_ = bottom / common;
  }

  Int128 top_ = 0;     // Both fit int64, so that no product overflows.
  Int128 bottom_ = 0;  // 0 if it is undefined.
};

class DimEvaluator {
 public:
  DimEvaluator(std::string_view text, const NamedSizes& sizes) : rest_(text), sizes_(sizes) {}

  DimExpression evaluate() && {
    const std::optional<int64_t> size = read_sum().whole();
    if (is_malformed_ || names_.empty() || !absl::StripAsciiWhitespace(rest_).empty()) return {};
    return {std::move(names_), size.value_or(-1) >= 0 ? size : std::nullopt};
  }

 private:
  bool take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return !is_malformed_ && absl::ConsumePrefix(&rest_, token);
  }

  Fraction malformed() {
    is_malformed_ = true;
    return {};
  }

  Fraction closed(Fraction value) { return take(")") ? value : malformed(); }

  Fraction read_sum() {
    Fraction value = read_product();
    while (true) {
      if (take("+")) {
        value = value + read_product();
      } else if (take("-")) {
        value = value - read_product();
      } else {
        return value;
      }
    }
  }

  Fraction read_product() {
    Fraction value = read_factor();
    while (true) {
      if (take("*")) {
        value = value * read_factor();
      } else if (take("//")) {
        value = (value / read_factor()).floor();
      } else if (take("/")) {
        value = value / read_factor();
      } else if (take("%")) {
        value = value % read_factor();
      } else {
        return value;
      }
    }
  }

  /// Every recursion passes through here.
  Fraction read_factor() {
    constexpr int kDeepest = 64;
    if (depth_ == kDeepest) return malformed();
    ++depth_;
    Fraction value = take("-") ? -read_factor() : read_operand();
    if (take("**")) value = value.to_the(read_factor());
    --depth_;
    return value;
  }

  Fraction read_operand() {
    if (take("(")) return closed(read_sum());
    const std::string word = read_word();
    if (word.empty()) return malformed();
    if (absl::ascii_isdigit(word.front())) {
      int64_t number = 0;
      return absl::SimpleAtoi(word, &number) ? Fraction(number) : malformed();
    }
    if (take("(")) return closed(read_call(absl::AsciiStrToLower(word)));
    names_.insert(word);
    const auto size = sizes_.find(word);
    return size == sizes_.end() ? Fraction() : Fraction(size->second);
  }

  std::string read_word() {
    const auto is_in_word = [](unsigned char letter) {
      return absl::ascii_isalnum(letter) || letter == '_' || letter == '.' || !absl::ascii_isascii(letter);
    };
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  Fraction read_call(std::string_view function) {
    Fraction value = read_sum();
    if (function == "floor") return value.floor();
    if (function == "ceil" || function == "ceiling") return -(-value).floor();
    if (function == "mod" && take(",")) return value % read_sum();
    if (function != "min" && function != "max") return malformed();
    while (take(",")) value = function == "min" ? value.min(read_sum()) : -(-value).min(-read_sum());
    return value;
  }

  std::string_view rest_;
  const NamedSizes& sizes_;
  std::set<std::string> names_;
  int depth_ = 0;
  bool is_malformed_ = false;
};

}  // namespace

DimExpression evaluate_dim(std::string_view text, const NamedSizes& sizes) {
  return DimEvaluator(text, sizes).evaluate();
}

}  // namespace onnx_rewrite
