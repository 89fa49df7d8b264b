#include "ir/elements.h"

#include <cstring>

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
  const ElementType type = tensor.type;
  if (!tensor.bytes || (!is_integral(type) && !float_range(type))) return std::nullopt;
  const std::string raw_data = tensor.bytes->read_all();
  std::vector<double> values(tensor.element_count());
  if (float_range(type)) {
    widen(type, raw_data.data(), values);
    return values;
  }
  const int width = bit_width(type);
  const bool is_signed = is_signed_integer(type);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = bits_at(raw_data, i, width);
    values[i] = is_signed ? static_cast<double>(sign_extended(bits, width)) : static_cast<double>(bits);
  }
  return values;
}

}  // namespace onnx_rewrite
