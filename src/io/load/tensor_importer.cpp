#include "io/load/tensor_importer.h"

#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "fail.h"
#include "io/load/varint_bytes.h"
#include "io/proto/skeleton.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

using Proto = onnx::TensorProto;

/// The field that may hold a type's numbers in place of raw_data.
int typed_field(ElementType type) {
  switch (type) {
    case ElementType::kFloat:
    case ElementType::kComplex64: return Proto::kFloatDataFieldNumber;
    case ElementType::kDouble:
    case ElementType::kComplex128: return Proto::kDoubleDataFieldNumber;
    case ElementType::kInt64: return Proto::kInt64DataFieldNumber;
    case ElementType::kUint32:
    case ElementType::kUint64: return Proto::kUint64DataFieldNumber;
    default: return Proto::kInt32DataFieldNumber;
  }
}

/// The field's content as protobuf packs it.
template <typename T>
std::string packed(const google::protobuf::RepeatedField<T>& numbers) {
  if constexpr (std::is_floating_point_v<T>) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
  } else {
    std::string content;
    for (const T number : numbers)
      append_varint(content, static_cast<uint64_t>(static_cast<int64_t>(number)));
    return content;
  }
}

[[noreturn]] void fail_wrong_length(const Tensor& tensor, std::string_view name, uint64_t found,
                                    uint64_t wanted, std::string_view unit) {
  fail_invalid("the tensor '{}' is {}[{}] and needs {} {}, but has {}", name, type_name(tensor.type),
               fmt::join(tensor.dims, ","), wanted, unit, found);
}

/// From a byte for each number to six bits, the first in the lowest.
BytesPtr pack_six_bits(const Bytes& numbers, uint64_t size) {
  constexpr size_t kBits = 6;
  const std::string bytes = numbers.read_all();
  std::string packed(size, '\0');
  for (size_t bit = 0; bit < bytes.size() * kBits; ++bit) {
    const unsigned value = (static_cast<unsigned char>(bytes[bit / kBits]) >> (bit % kBits)) & 1U;
    packed[bit / 8] = static_cast<char>(static_cast<unsigned char>(packed[bit / 8]) | (value << (bit % 8)));
  }
  return bytes_in_memory(std::move(packed));
}

BytesPtr decode_typed_integers(const Tensor& tensor, std::string_view name, uint64_t size) {
  const int width = std::max(1, bit_width(tensor.type) / 8);  // Types under 8 bits come a byte at a time.
  const std::optional<uint64_t> count = count_varints(*tensor.origin.payload);
  if (!count) fail_invalid("the numbers of the tensor '{}' are damaged", name);
  const bool has_six_bits = bit_width(tensor.type) == 6;
  const uint64_t wanted = has_six_bits ? tensor.element_count() : size / width;
  if (*count != wanted) fail_wrong_length(tensor, name, *count, wanted, "numbers");
  const BytesPtr numbers = decode_varints(tensor.origin.payload, *count, width);
  return has_six_bits ? pack_six_bits(*numbers, size) : numbers;
}

/// The payload in the layout of raw_data.
BytesPtr decode(const Tensor& tensor, std::string_view name) {
  const std::optional<uint64_t> size = raw_size(tensor.type, tensor.dims);
  if (!size) fail_invalid("the tensor '{}' has the dimensions [{}]", name, fmt::join(tensor.dims, ","));
  const int field = tensor.origin.payload_field;
  BytesPtr payload = tensor.origin.payload ? tensor.origin.payload : bytes_in_memory({});
  if (tensor.origin.payload && field != Proto::kRawDataFieldNumber) {
    if (field != typed_field(tensor.type)) {
      fail_invalid("the {} tensor '{}' has its numbers in the field of another type", type_name(tensor.type),
                   name);
    }
    if (field != Proto::kFloatDataFieldNumber && field != Proto::kDoubleDataFieldNumber) {
      return decode_typed_integers(tensor, name, *size);
    }
  }
  if (payload->size() != *size) fail_wrong_length(tensor, name, payload->size(), *size, "bytes");
  return payload;
}

void read_strings(const Proto& proto, std::string_view name, Tensor& tensor) {
  const std::optional<int64_t> count = element_count(tensor.dims);
  if (!count || tensor.origin.payload) fail_invalid("the string tensor '{}' is malformed", name);
  if (*count != proto.string_data_size()) {
    fail_wrong_length(tensor, name, proto.string_data_size(), *count, "strings");
  }
  tensor.strings.assign(proto.string_data().begin(), proto.string_data().end());
}

ExternalReference external_reference(const Proto& proto, std::string_view name) {
  const auto number = [&](const onnx::StringStringEntryProto& entry) {
    uint64_t value = 0;
    if (!absl::SimpleAtoi(entry.value(), &value)) {
      fail_invalid("the external tensor '{}' has the {} '{}'", name, entry.key(), entry.value());
    }
    return value;
  };
  ExternalReference reference;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") reference.location = entry.value();
    if (entry.key() == "offset") reference.offset = number(entry);
    if (entry.key() == "length") reference.length = number(entry);
  }
  if (reference.location.empty()) fail_invalid("the external tensor '{}' names no data file", name);
  return reference;
}

}  // namespace

Payload TensorImporter::take_inline_payload(Proto& proto, std::string_view name) const {
  const auto left_in_file = payloads_.find(&proto);
  Payload payload = left_in_file == payloads_.end() ? Payload() : left_in_file->second;
  const auto take = [&](int field, std::string content) {
    if (payload.bytes) fail_invalid("the tensor '{}' holds its data twice", name);
    payload = {field, bytes_in_memory(std::move(content))};
  };
  const auto take_numbers = [&](int field, auto* numbers) {
    if (!numbers->empty()) take(field, packed(*numbers));
    numbers->Clear();
  };
  take_numbers(Proto::kFloatDataFieldNumber, proto.mutable_float_data());
  take_numbers(Proto::kDoubleDataFieldNumber, proto.mutable_double_data());
  take_numbers(Proto::kInt32DataFieldNumber, proto.mutable_int32_data());
  take_numbers(Proto::kInt64DataFieldNumber, proto.mutable_int64_data());
  take_numbers(Proto::kUint64DataFieldNumber, proto.mutable_uint64_data());
  if (!proto.raw_data().empty()) {
    take(Proto::kRawDataFieldNumber, std::move(*proto.mutable_raw_data()));
    proto.clear_raw_data();
  }
  return payload;
}

void TensorImporter::take_external_payload(Proto& proto, std::string_view name, Tensor& tensor) {
  if (tensor.origin.payload) fail_invalid("the tensor '{}' is external but holds data too", name);
  ExternalReference reference = external_reference(proto, name);
  // Like ONNX Runtime, read as much as the type needs when no length is given.
  if (reference.length.value_or(0) == 0) reference.length = raw_size(tensor.type, tensor.dims);
  tensor.origin.payload = data_files_.range(reference, name);
  tensor.origin.payload_field = Proto::kRawDataFieldNumber;
  tensor.origin.data_file = std::move(reference.location);
  proto.clear_external_data();
  proto.clear_data_location();
  proto.clear_raw_data();
}

TensorPtr TensorImporter::import(Proto& proto, std::string_view name) {
  if (const std::optional<size_t> index = detached_index(proto); index && *index < detached_.size())
    return detached_[*index].tensor;
  auto tensor = std::make_shared<Tensor>();
  tensor->type = static_cast<ElementType>(proto.data_type());
  tensor->dims.assign(proto.dims().begin(), proto.dims().end());
  Payload payload = take_inline_payload(proto, name);
  tensor->origin = {.payload_field = payload.field, .payload = std::move(payload.bytes)};
  if (proto.data_location() == Proto::EXTERNAL) take_external_payload(proto, name, *tensor);

  // A segment, or a type newer than ours, passes through unread.
  if (!proto.has_segment()) {
    if (tensor->type == ElementType::kString) read_strings(proto, name, *tensor);
    if (bit_width(tensor->type) > 0) tensor->bytes = decode(*tensor, name);
  }
  tensor->origin.encoded = proto.SerializeAsString();
  return tensor;
}

SparseTensorPtr TensorImporter::import(onnx::SparseTensorProto& proto, std::string_view name) {
  if (!proto.has_values()) fail_invalid("the sparse tensor '{}' has no values", name);
  auto sparse = std::make_shared<SparseTensor>();
  sparse->values = import(*proto.mutable_values(), name);
  if (proto.has_indices()) sparse->indices = import(*proto.mutable_indices(), name);
  sparse->dims.assign(proto.dims().begin(), proto.dims().end());
  proto.clear_values();
  proto.clear_indices();
  sparse->encoded = proto.SerializeAsString();
  return sparse;
}

void TensorImporter::make_inline(Proto& proto) {
  if (proto.data_location() != Proto::EXTERNAL) return;
  const std::string name = proto.name();
  const TensorPtr tensor = import(proto, name);
  proto.set_raw_data(tensor->origin.payload->read_all());
}

}  // namespace onnx_rewrite
