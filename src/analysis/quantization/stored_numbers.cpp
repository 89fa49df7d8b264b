#include "analysis/quantization/stored_numbers.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace onnx_rewrite {

std::span<const ElementType> storage_types() {
  using enum ElementType;
  static constexpr std::array kTypes{kInt2,         kUint2,          kInt4,       kUint4,         kInt8,
                                     kUint8,        kInt16,          kUint16,     kInt32,         kFloat4E2M1,
                                     kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2, kFloat8E5M2Fnuz};
  return kTypes;
}

std::optional<Interval> storage_range(ElementType type) {
  using enum ElementType;
  if (std::ranges::count(storage_types(), type) == 0) return std::nullopt;
  switch (type) {
    case kFloat4E2M1: return Interval{-6, 6};
    case kFloat8E4M3Fn: return Interval{-448, 448};
    case kFloat8E4M3Fnuz: return Interval{-240, 240};
    case kFloat8E5M2:
    case kFloat8E5M2Fnuz: return Interval{-57344, 57344};
    default: break;
  }
  const double count = std::ldexp(1, bit_width(type));
  return is_signed_integer(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

bool has_stored_numbers(const Tensor& tensor) {
  return tensor.bytes && (is_floating(tensor.type) || storage_range(tensor.type));
}

}  // namespace onnx_rewrite
