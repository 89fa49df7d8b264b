#include "analysis/ranges/conversions.h"

#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

/// How many binary digits the type holds, without the sign.
int digits_of(ElementType type) {
  switch (type) {
    case ElementType::kBool: return 1;
    case ElementType::kBfloat16: return 8;
    case ElementType::kFloat16: return 11;
    case ElementType::kFloat: return 24;
    case ElementType::kDouble: return 53;
    default: return bit_width(type) - (is_signed_integer(type) ? 1 : 0);
  }
}

}  // namespace

bool is_plain_number(ElementType type) {
  return type == ElementType::kBool || float_range(type) || (is_integer(type) && bit_width(type) >= 8);
}

bool holds_all_of(ElementType wide, ElementType narrow) {
  if (digits_of(wide) < digits_of(narrow)) return false;
  if (is_floating(narrow))
    return is_floating(wide) && float_range(wide)->largest >= float_range(narrow)->largest;
  return !is_signed_integer(narrow) || is_signed_integer(wide) || is_floating(wide);
}

}  // namespace onnx_rewrite
