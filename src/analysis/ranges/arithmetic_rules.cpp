// Operators that compute each element from a few others.
#include <algorithm>
#include <cmath>

#include "analysis/constants/constants.h"
#include "analysis/ranges/rules.h"

namespace onnx_rewrite {
namespace {

Bounds of_clip(RangeQuery& query) {
  const Bounds raised = query.node.input(1) ? greater(query.input(0), query.input(1)) : query.input(0);
  return query.node.input(2) ? lesser(raised, query.input(2)) : raised;
}

Bounds of_sign(RangeQuery& query) {
  const Bounds operand = query.input(0);
  if (!fits_int32(operand)) return {-1, 1};  // ONNX Runtime takes some of those for negative.
  return {std::clamp<Int128>(operand.low, -1, 1), std::clamp<Int128>(operand.high, -1, 1)};
}

Bounds of_mod(RangeQuery& query) {
  const Bounds dividend = query.input(0);
  const Bounds divisor = query.input(1);
  query.intermediate = dividend / divisor;  // The processor traps where the quotient overflows.
  const std::optional<int64_t> fmod = query.node.attribute_or<int64_t>("fmod", 0);
  if (fmod == 0) return {std::min<Int128>(divisor.low + 1, 0), std::max<Int128>(divisor.high - 1, 0)};
  // This one goes through double, where a divisor of zero gives NaN.
  if (!fmod || divisor.contains(0)) return {};
  const Int128 most = divisor.magnitude() - 1;
  return through_double(
      {std::clamp<Int128>(dividend.low, -most, 0), std::clamp<Int128>(dividend.high, 0, most)});
}

/// Exporters write the 2 of a square as a float.
Bounds exponent_of(const RangeQuery& query) {
  const std::optional<double> number = constant_number(query.node.input(1));
  if (!number || std::abs(*number) > INT32_MAX || *number != std::floor(*number)) return query.input(1);
  const auto whole = static_cast<int64_t>(*number);
  return {whole, whole};
}

Bounds of_pow(RangeQuery& query) {
  const Bounds exponent = exponent_of(query);
  return exponent.low < 0 ? Bounds() : through_double(products_of(query.input(0), exponent.high));
}

/// Zero is among the results, since a shift by the type's width or more is up to the runtime.
Bounds of_bit_shift(RangeQuery& query) {
  const Bounds operand = hull(kOnlyZero, query.input(0));
  if (query.node.attribute_or<std::string>("direction", "") == "RIGHT") return operand;
  return operand * products_of({2, 2}, query.input(1).high);
}

/// Or and Xor set no bit beyond those that the operands need.
Bounds of_bitwise(RangeQuery& query) {
  const Bounds both = hull(query.input(0), query.input(1));
  Int128 limit = 1;
  while (!Bounds{-limit, limit - 1}.contains(both)) limit *= 2;
  return {both.low < 0 ? -limit : 0, limit - 1};
}

Bounds of_bitwise_and(RangeQuery& query) {
  Bounds result = of_bitwise(query);
  for (const Bounds& mask : {query.input(0), query.input(1)}) {
    if (mask.low >= 0) result = {0, std::min(result.high, mask.high)};
  }
  return result;
}

Bounds of_range(RangeQuery& query) {
  const Bounds start = query.input(0);
  const Bounds limit = query.input(1);
  const Bounds delta = query.input(2);
  query.intermediate = limit - start;  // For the number of elements.
  if (through_double(hull(start, limit)) == Bounds()) return {};
  return {delta.low < 0 ? std::min(start.low, limit.low + 1) : start.low,
          delta.high > 0 ? std::max(start.high, limit.high - 1) : start.high};
}

}  // namespace

void add_arithmetic_ranges(RangeRules& rules) {
  rules.add({"Add"}, [](RangeQuery& query) { return query.input(0) + query.input(1); });
  rules.add({"Sub"}, [](RangeQuery& query) { return query.input(0) - query.input(1); });
  rules.add({"Mul"}, [](RangeQuery& query) { return query.input(0) * query.input(1); });
  rules.add({"Div"}, [](RangeQuery& query) { return query.input(0) / query.input(1); });
  rules.add({"Neg"}, [](RangeQuery& query) { return -query.input(0); });
  rules.add({"Abs"}, [](RangeQuery& query) { return absolute(query.input(0)); });
  rules.add({"Relu"}, [](RangeQuery& query) { return greater(query.input(0), kOnlyZero); });
  rules.add({"Min"}, [](RangeQuery& query) { return fold_inputs(query, lesser); });
  rules.add({"Max"}, [](RangeQuery& query) { return fold_inputs(query, greater); });
  rules.add({"BitwiseNot"}, [](RangeQuery& query) { return -query.input(0) - kOnlyOne; });
  rules.add({"BitwiseOr", "BitwiseXor"}, of_bitwise);
  rules.add({"BitwiseAnd"}, of_bitwise_and);
  rules.add({"BitShift"}, of_bit_shift);
  rules.add({"Clip"}, of_clip);
  rules.add({"Sign"}, of_sign);
  rules.add({"Mod"}, of_mod);
  rules.add({"Pow"}, of_pow);
  rules.add({"Range"}, of_range);
}

}  // namespace onnx_rewrite
