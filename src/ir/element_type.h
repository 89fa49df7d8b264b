#pragma once

#include <cstdint>
#include <string_view>

namespace onnx_rewrite {

/// The numbers are those of ONNX's TensorProto.DataType. A newer model may hold others.
enum class ElementType : int32_t {
  kUndefined = 0,
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
  kFloat8E4M3Fn = 17,
  kFloat8E4M3Fnuz = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2Fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
  kFloat6E2M3 = 27,
  kFloat6E3M2 = 28,
};

/// As ONNX's text syntax spells it.
std::string_view type_name(ElementType type);

/// Zero for strings and for types that we do not know.
int bit_width(ElementType type);

bool is_integer(ElementType type);
bool is_signed_integer(ElementType type);
bool is_floating(ElementType type);

}  // namespace onnx_rewrite
