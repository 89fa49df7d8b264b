#include "io/proto/wire.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>

namespace onnx_rewrite {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kGroupStart = 3, kGroupEnd = 4, kFixed32 = 5 };

constexpr uint64_t kWindowSize = uint64_t{16} << 10;
constexpr uint64_t kMaxVarintSize = 10;

}  // namespace

std::string_view WireReader::view(ByteRange range) {
  if (range.begin < window_begin_ || range.end > window_begin_ + window_.size()) {
    window_begin_ = range.begin;
    window_.resize(std::max(range.size(), std::min(kWindowSize, source_.size() - range.begin)));
    source_.read(window_begin_, window_);
  }
  return std::string_view(window_).substr(range.begin - window_begin_, range.size());
}

void WireReader::require_room(uint64_t position, uint64_t size, uint64_t end) const {
  if (size > end - position) throw WireError(position, end == source_.size() ? size - (end - position) : 0);
}

uint64_t WireReader::varint(uint64_t& position, uint64_t end) {
  const std::string_view bytes = view({position, std::min(end, position + kMaxVarintSize)});
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7fU} << (7 * i);
    if (byte < 0x80) {
      position += i + 1;
      return value;
    }
  }
  require_room(position, bytes.size() + 1, end);
  throw WireError(position, 0);
}

WireField WireReader::field_at(uint64_t position, uint64_t end) {
  WireField field{.whole = {.begin = position}};
  int open_groups = 0;  // A group is one field here, with everything in it.
  do {
    const uint64_t tag = varint(position, end);
    if (tag >> 3 == 0 || tag >> 32 != 0) throw WireError(position, 0);
    uint64_t size = 0;
    switch (tag & 7) {
      case kVarint: varint(position, end); break;
      case kFixed64: size = 8; break;
      case kFixed32: size = 4; break;
      case kDelimited: size = varint(position, end); break;
      case kGroupStart: ++open_groups; break;
      case kGroupEnd: --open_groups; break;
      default: throw WireError(position, 0);
    }
    require_room(position, size, end);
    if (field.number == 0) {
      field.number = static_cast<int>(tag >> 3);
      field.is_delimited = (tag & 7) == kDelimited;
      field.content = {position, position + size};
    }
    position += size;
  } while (open_groups > 0);
  field.whole.end = position;
  return field;
}

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

std::string delimited_header(int field_number, uint64_t size) {
  std::string header;
  append_varint(header, static_cast<uint64_t>(field_number) << 3 | kDelimited);
  append_varint(header, size);
  return header;
}

MessageKind kind_of_field(MessageKind parent, int field_number) {
  struct Route {
    MessageKind parent;
    int field_number;
    MessageKind child;
  };
  using enum MessageKind;
  static constexpr auto kRoutes = std::to_array<Route>({
      {kGraph, onnx::GraphProto::kNodeFieldNumber, kNode},
      {kGraph, onnx::GraphProto::kInitializerFieldNumber, kTensor},
      {kNode, onnx::NodeProto::kAttributeFieldNumber, kAttribute},
      {kAttribute, onnx::AttributeProto::kTFieldNumber, kTensor},
      {kAttribute, onnx::AttributeProto::kTensorsFieldNumber, kTensor},
      {kAttribute, onnx::AttributeProto::kGFieldNumber, kGraph},
      {kAttribute, onnx::AttributeProto::kGraphsFieldNumber, kGraph},
      {kModel, onnx::ModelProto::kGraphFieldNumber, kGraph},
      {kModel, onnx::ModelProto::kFunctionsFieldNumber, kFunction},
      {kFunction, onnx::FunctionProto::kNodeFieldNumber, kNode},
      {kFunction, onnx::FunctionProto::kAttributeProtoFieldNumber, kAttribute},
  });
  for (const Route& route : kRoutes) {
    if (route.parent == parent && route.field_number == field_number) return route.child;
  }
  return kOther;
}

}  // namespace onnx_rewrite
