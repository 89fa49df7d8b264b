#include "ir/elements.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace onnx_rewrite {
namespace {

uint64_t bits_at(std::string_view raw_data, size_t index, int width) {
  uint64_t bits = 0;
  const size_t first_bit = index * width;
  std::memcpy(&bits, &raw_data[first_bit / 8], (width + 7) / 8);
  return width >= 8 ? bits : (bits >> (first_bit % 8)) & ((1U << width) - 1);
}

int64_t sign_extended(uint64_t bits, int width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

double from_float16(uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

double to_number(ElementType type, uint64_t bits) {
  switch (type) {
    case ElementType::kDouble: return std::bit_cast<double>(bits);
    case ElementType::kFloat: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case ElementType::kBfloat16: return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case ElementType::kFloat16: return from_float16(bits);
    default:
      return is_signed_integer(type) ? static_cast<double>(sign_extended(bits, bit_width(type)))
                                     : static_cast<double>(bits);
  }
}

bool is_integral(ElementType type) { return is_integer(type) || type == ElementType::kBool; }

}  // namespace

std::optional<std::vector<int64_t>> read_integers(const Tensor& tensor) {
  if (!tensor.bytes || !is_integral(tensor.type)) return std::nullopt;
  const std::string raw_data = tensor.bytes->read_all();
  const int width = bit_width(tensor.type);
  const bool is_signed = is_signed_integer(tensor.type);
  std::vector<int64_t> values(tensor.element_count());
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = bits_at(raw_data, i, width);
    values[i] = is_signed ? sign_extended(bits, width) : static_cast<int64_t>(bits);
    if (!is_signed && values[i] < 0) return std::nullopt;
  }
  return values;
}

std::optional<std::vector<double>> read_numbers(const Tensor& tensor) {
  if (!tensor.bytes) return std::nullopt;
  return decode_numbers(tensor.type, tensor.bytes->read_all(), tensor.element_count());
}

std::optional<std::vector<double>> decode_numbers(ElementType type, std::string_view raw_data, size_t count) {
  const int width = bit_width(type);
  const bool is_wide_float = is_floating(type) && width >= 16;
  if (!is_integral(type) && !is_wide_float) return std::nullopt;
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = to_number(type, bits_at(raw_data, i, width));
  return values;
}

}  // namespace onnx_rewrite
