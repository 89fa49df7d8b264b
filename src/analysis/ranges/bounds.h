// Interval arithmetic on integers, which saturates far beyond any element type and so cannot overflow.
#pragma once

#include <algorithm>
#include <string>

#include "ir/element_type.h"

namespace onnx_rewrite {

using Int128 = __int128;

/// Both ends are included. By default nothing is known.
struct Bounds {
  static constexpr Int128 kSaturated = Int128{1} << 100;

  Int128 low = -kSaturated;
  Int128 high = kSaturated;

  bool contains(const Bounds& other) const { return low <= other.low && other.high <= high; }
  bool contains(Int128 number) const { return low <= number && number <= high; }
  Int128 magnitude() const { return std::max(-low, high); }
  bool operator==(const Bounds&) const = default;
};

/// Unbounded unless the type is bool or an integer type.
Bounds bounds_of_type(ElementType type);

inline bool is_64_bit_integer(ElementType type) {
  return type == ElementType::kInt64 || type == ElementType::kUint64;
}

inline bool fits_int32(const Bounds& bounds) { return Bounds{INT32_MIN, INT32_MAX}.contains(bounds); }

/// Such as `[0, 17]`.
std::string bounds_text(const Bounds& bounds);

Bounds hull(const Bounds& a, const Bounds& b);
Bounds lesser(const Bounds& a, const Bounds& b);
Bounds greater(const Bounds& a, const Bounds& b);
Bounds absolute(const Bounds& a);

Bounds operator-(const Bounds& a);
Bounds operator+(const Bounds& a, const Bounds& b);
Bounds operator-(const Bounds& a, const Bounds& b);
Bounds operator*(const Bounds& a, const Bounds& b);

/// Rounds towards zero. A division by zero, where it does not stop the program, gives zero.
Bounds operator/(const Bounds& a, const Bounds& b);

/// Of every product of at most `count` factors.
Bounds products_of(const Bounds& factor, Int128 count);

}  // namespace onnx_rewrite
