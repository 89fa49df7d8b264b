#include "runtime/run_value.h"

#include <array>
#include <bit>
#include <cstring>

namespace onnx_rewrite {
namespace {

void put_number(int64_t number, std::string& bytes) {
  const auto raw = std::bit_cast<std::array<char, sizeof number>>(number);
  bytes.append(raw.data(), raw.size());
}

int64_t take_number(std::string_view& bytes) {
  int64_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

std::string take_text(std::string_view& bytes) {
  const int64_t size = take_number(bytes);
  std::string text(bytes.substr(0, size));
  bytes.remove_prefix(size);
  return text;
}

void put_tensor(const Tensor& tensor, std::string& bytes) {
  put_number(static_cast<int64_t>(tensor.type), bytes);
  put_number(std::ssize(tensor.dims), bytes);
  for (const int64_t dim : tensor.dims) put_number(dim, bytes);
  for (const std::string& text : tensor.strings) {
    put_number(std::ssize(text), bytes);
    bytes += text;
  }
  if (tensor.type == ElementType::kString) return;
  const uint64_t size = tensor.bytes ? tensor.bytes->size() : 0;
  put_number(static_cast<int64_t>(size), bytes);
  bytes.resize(bytes.size() + size);
  if (size > 0) tensor.bytes->read(0, std::span(bytes).last(size));
}

TensorPtr take_tensor(std::string_view& bytes) {
  const auto type = static_cast<ElementType>(take_number(bytes));
  Dims dims(take_number(bytes));
  for (int64_t& dim : dims) dim = take_number(bytes);
  if (type != ElementType::kString) return make_tensor(type, std::move(dims), take_text(bytes));
  std::vector<std::string> strings(element_count(dims).value_or(0));
  for (std::string& text : strings) text = take_text(bytes);
  return make_string_tensor(std::move(dims), std::move(strings));
}

}  // namespace

void serialize(const RunValue& value, std::string& bytes) {
  put_number(static_cast<int64_t>(value.kind), bytes);
  if (value.kind == RunValue::Kind::kTensor) put_tensor(*value.tensor, bytes);
  put_number(std::ssize(value.items), bytes);
  for (const RunValue& item : value.items) serialize(item, bytes);
}

RunValue take_run_value(std::string_view& bytes) {
  RunValue value{.kind = static_cast<RunValue::Kind>(take_number(bytes))};
  if (value.kind == RunValue::Kind::kTensor) value.tensor = take_tensor(bytes);
  value.items.resize(take_number(bytes));
  for (RunValue& item : value.items) item = take_run_value(bytes);
  return value;
}

}  // namespace onnx_rewrite
