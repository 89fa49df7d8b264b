#include "ir/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "ir/floats.h"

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

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

double small_float(unsigned bits, int exponent_bits, int fraction_bits, int bias) {
  const auto exponent = static_cast<int>((bits >> fraction_bits) & ((1U << exponent_bits) - 1));
  const unsigned significand =
      (bits & ((1U << fraction_bits) - 1)) | (exponent > 0 ? 1U << fraction_bits : 0);
  const double magnitude = std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  return bits >> (exponent_bits + fraction_bits) != 0 ? -magnitude : magnitude;
}

double float8_e5m2(unsigned bits) {
  const double number = small_float(bits, 5, 2, 15);
  if ((bits & 0x7f) < 0x7c) return number;
  return (bits & 0x7f) == 0x7c ? number * std::numeric_limits<double>::infinity() : kNotANumber;
}

/// For a type of at most 8 bits.
double small_number(ElementType type, unsigned bits) {
  using enum ElementType;
  switch (type) {
    case kFloat8E4M3Fn: return (bits & 0x7f) == 0x7f ? kNotANumber : small_float(bits, 4, 3, 7);
    case kFloat8E4M3Fnuz: return bits == 0x80 ? kNotANumber : small_float(bits, 4, 3, 8);
    case kFloat8E5M2: return float8_e5m2(bits);
    case kFloat8E5M2Fnuz: return bits == 0x80 ? kNotANumber : small_float(bits, 5, 2, 16);
    case kFloat8E8M0: return bits == 0xff ? kNotANumber : std::ldexp(1, static_cast<int>(bits) - 127);
    case kFloat4E2M1: return small_float(bits, 2, 1, 1);
    default: break;
  }
  const bool is_negative = is_signed_integer(type) && bits >> (bit_width(type) - 1) != 0;
  return is_negative ? bits - std::ldexp(1, bit_width(type)) : bits;
}

/// `skipped` elements of the first byte come before the wanted ones.
void unpack_small(ElementType type, const char* raw_data, size_t skipped, std::span<double> numbers) {
  const size_t width = bit_width(type);
  const unsigned mask = (1U << width) - 1;
  const auto bits_of = [&](size_t index) {
    const size_t first_bit = (skipped + index) * width;
    return (static_cast<unsigned char>(raw_data[first_bit / 8]) >> (first_bit % 8)) & mask;
  };
  if (numbers.size() <= mask) {
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = small_number(type, bits_of(i));
    return;
  }
  std::array<double, 256> table{};
  for (unsigned bits = 0; bits <= mask; ++bits) table[bits] = small_number(type, bits);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = table[bits_of(i)];
}

template <typename Integer>
void unpack_integers(const char* raw_data, std::span<double> numbers) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    Integer number = 0;
    std::memcpy(&number, raw_data + i * sizeof(Integer), sizeof(Integer));
    numbers[i] = static_cast<double>(number);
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

void unpack_numbers(const Tensor& tensor, uint64_t first, std::span<double> numbers) {
  if (numbers.empty()) return;
  const uint64_t width = bit_width(tensor.type);
  const uint64_t first_byte = first * width / 8;
  std::string raw_data(((first + numbers.size()) * width + 7) / 8 - first_byte, '\0');
  tensor.bytes->read(first_byte, raw_data);
  switch (tensor.type) {
    case ElementType::kInt8: unpack_integers<int8_t>(raw_data.data(), numbers); return;
    case ElementType::kUint8: unpack_integers<uint8_t>(raw_data.data(), numbers); return;
    case ElementType::kInt16: unpack_integers<int16_t>(raw_data.data(), numbers); return;
    case ElementType::kUint16: unpack_integers<uint16_t>(raw_data.data(), numbers); return;
    case ElementType::kInt32: unpack_integers<int32_t>(raw_data.data(), numbers); return;
    case ElementType::kUint32: unpack_integers<uint32_t>(raw_data.data(), numbers); return;
    case ElementType::kInt64: unpack_integers<int64_t>(raw_data.data(), numbers); return;
    case ElementType::kUint64: unpack_integers<uint64_t>(raw_data.data(), numbers); return;
    default: break;
  }
  if (width > 8) {
    widen(tensor.type, raw_data.data(), numbers);
  } else {
    unpack_small(tensor.type, raw_data.data(), first % (8 / width), numbers);
  }
}

std::vector<double> unpack_numbers(const Tensor& tensor) {
  std::vector<double> numbers(tensor.element_count());
  unpack_numbers(tensor, 0, numbers);
  return numbers;
}

std::optional<std::vector<double>> read_numbers(const Tensor& tensor) {
  if (!tensor.bytes || (!is_integral(tensor.type) && !float_range(tensor.type))) return std::nullopt;
  return unpack_numbers(tensor);
}

}  // namespace onnx_rewrite
