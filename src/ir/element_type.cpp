#include "ir/element_type.h"

#include <array>
#include <cstddef>

namespace onnx_rewrite {
namespace {

enum class Family { kOther, kSigned, kUnsigned, kFloating };

struct Traits {
  std::string_view name;
  int bits;
  Family family;
};

// Indexed by the type's number.
constexpr auto kTraits = std::to_array<Traits>({
    {"undefined", 0, Family::kOther},
    {"float", 32, Family::kFloating},
    {"uint8", 8, Family::kUnsigned},
    {"int8", 8, Family::kSigned},
    {"uint16", 16, Family::kUnsigned},
    {"int16", 16, Family::kSigned},
    {"int32", 32, Family::kSigned},
    {"int64", 64, Family::kSigned},
    {"string", 0, Family::kOther},
    {"bool", 8, Family::kOther},
    {"float16", 16, Family::kFloating},
    {"double", 64, Family::kFloating},
    {"uint32", 32, Family::kUnsigned},
    {"uint64", 64, Family::kUnsigned},
    {"complex64", 64, Family::kOther},
    {"complex128", 128, Family::kOther},
    {"bfloat16", 16, Family::kFloating},
    {"float8e4m3fn", 8, Family::kFloating},
    {"float8e4m3fnuz", 8, Family::kFloating},
    {"float8e5m2", 8, Family::kFloating},
    {"float8e5m2fnuz", 8, Family::kFloating},
    {"uint4", 4, Family::kUnsigned},
    {"int4", 4, Family::kSigned},
    {"float4e2m1", 4, Family::kFloating},
    {"float8e8m0", 8, Family::kFloating},
    {"uint2", 2, Family::kUnsigned},
    {"int2", 2, Family::kSigned},
    {"float6e2m3", 6, Family::kFloating},
    {"float6e3m2", 6, Family::kFloating},
});

Traits traits(ElementType type) {
  const auto index = static_cast<size_t>(type);
  return index < kTraits.size() ? kTraits[index] : Traits{"unknown", 0, Family::kOther};
}

}  // namespace

std::string_view type_name(ElementType type) { return traits(type).name; }

int bit_width(ElementType type) { return traits(type).bits; }

bool is_integer(ElementType type) {
  return is_signed_integer(type) || traits(type).family == Family::kUnsigned;
}

bool is_signed_integer(ElementType type) { return traits(type).family == Family::kSigned; }

bool is_floating(ElementType type) { return traits(type).family == Family::kFloating; }

}  // namespace onnx_rewrite
