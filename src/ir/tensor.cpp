#include "ir/tensor.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace onnx_rewrite {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are read and written as host memory");

template <typename T>
std::string raw_data_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

int64_t Tensor::element_count() const { return onnx_rewrite::element_count(dims).value_or(0); }

uint64_t Tensor::byte_size() const {
  uint64_t size = bytes ? bytes->size() : 0;
  if (!bytes && origin.payload) size = origin.payload->size();
  for (const std::string& text : strings) size += text.size();
  return size;
}

std::optional<int64_t> element_count(std::span<const int64_t> dims) {
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) return std::nullopt;
  if (std::ranges::find(dims, 0) != dims.end()) return 0;
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (__builtin_mul_overflow(count, dim, &count)) return std::nullopt;
  }
  return count;
}

std::optional<uint64_t> raw_size(ElementType type, std::span<const int64_t> dims) {
  const std::optional<int64_t> count = element_count(dims);
  int64_t bits = 0;
  if (!count || bit_width(type) == 0 || __builtin_mul_overflow(*count, bit_width(type), &bits)) {
    return std::nullopt;
  }
  return (static_cast<uint64_t>(bits) + 7) / 8;
}

TensorPtr make_tensor(ElementType type, Dims dims, std::string raw_data) {
  return std::make_shared<Tensor>(
      Tensor{.type = type, .dims = std::move(dims), .bytes = bytes_in_memory(std::move(raw_data))});
}

TensorPtr make_int64_tensor(Dims dims, std::span<const int64_t> values) {
  return make_tensor(ElementType::kInt64, std::move(dims), raw_data_of(values));
}

TensorPtr make_float_tensor(Dims dims, std::span<const float> values) {
  return make_tensor(ElementType::kFloat, std::move(dims), raw_data_of(values));
}

TensorPtr make_string_tensor(Dims dims, std::vector<std::string> values) {
  return std::make_shared<Tensor>(
      Tensor{.type = ElementType::kString, .dims = std::move(dims), .strings = std::move(values)});
}

bool same_content(const Tensor& a, const Tensor& b) {
  if (a.type != b.type || a.dims != b.dims) return false;
  if (a.type == ElementType::kString) return a.strings == b.strings;
  return a.bytes && b.bytes && a.bytes->read_all() == b.bytes->read_all();
}

}  // namespace onnx_rewrite
