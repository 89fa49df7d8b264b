#include "analysis/ranges/bounds.h"

#include <algorithm>

#include <fmt/format.h>

namespace onnx_rewrite {
namespace {

Int128 saturated(Int128 number) { return std::clamp(number, -Bounds::kSaturated, Bounds::kSaturated); }

Int128 saturated_product(Int128 a, Int128 b) {
  Int128 product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return saturated(product);
  return (a < 0) == (b < 0) ? Bounds::kSaturated : -Bounds::kSaturated;
}

Bounds quotients_by_positive(const Bounds& a, const Bounds& b) {
  return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
}

}  // namespace

Bounds bounds_of_type(ElementType type) {
  if (type == ElementType::kBool) return {0, 1};
  if (!is_integer(type)) return {};
  const Int128 count = Int128{1} << bit_width(type);
  return is_signed_integer(type) ? Bounds{-count / 2, count / 2 - 1} : Bounds{0, count - 1};
}

std::string bounds_text(const Bounds& bounds) { return fmt::format("[{}, {}]", bounds.low, bounds.high); }

Bounds hull(const Bounds& a, const Bounds& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Bounds lesser(const Bounds& a, const Bounds& b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }

Bounds greater(const Bounds& a, const Bounds& b) { return -lesser(-a, -b); }

Bounds absolute(const Bounds& a) { return {std::max({a.low, -a.high, Int128{0}}), a.magnitude()}; }

Bounds operator-(const Bounds& a) { return {-a.high, -a.low}; }

Bounds operator+(const Bounds& a, const Bounds& b) {
  return {saturated(a.low + b.low), saturated(a.high + b.high)};
}

Bounds operator-(const Bounds& a, const Bounds& b) { return a + -b; }

Bounds operator*(const Bounds& a, const Bounds& b) {
  const auto [low, high] = std::minmax({saturated_product(a.low, b.low), saturated_product(a.low, b.high),
                                        saturated_product(a.high, b.low), saturated_product(a.high, b.high)});
  return {low, high};
}

Bounds operator/(const Bounds& a, const Bounds& b) {
  if (b.low > 0) return quotients_by_positive(a, b);
  if (b.high < 0) return -quotients_by_positive(a, -b);
  Bounds quotients{0, 0};
  if (b.high > 0) quotients = hull(quotients, a);
  return b.low < 0 ? hull(quotients, -a) : quotients;
}

Bounds products_of(const Bounds& factor, Int128 count) {
  constexpr Int128 kEnoughToSaturate = 128;
  Bounds products{1, 1};
  for (Int128 done = 0; done < std::min(count, kEnoughToSaturate); ++done)
    products = hull(products, products * factor);
  return products;
}

}  // namespace onnx_rewrite
