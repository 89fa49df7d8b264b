// Protobuf's wire format with 64-bit offsets. Protobuf's own streams stop at 2 GB, and read what they skip.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ir/bytes.h"

namespace onnx_rewrite {

/// The largest message that protobuf parses.
inline constexpr uint64_t kProtobufLimit = (uint64_t{1} << 31) - 1;

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

struct WireField {
  int number = 0;
  bool is_delimited = false;  ///< A string, a message or packed numbers.
  ByteRange whole;            ///< From the tag on.
  ByteRange content;
};

class WireError : public std::runtime_error {
 public:
  WireError(uint64_t offset, uint64_t missing)
      : std::runtime_error("malformed protobuf"), offset_(offset), missing_(missing) {}

  uint64_t offset() const { return offset_; }

  /// At least this many bytes are missing at the end. Zero if the fault is another one.
  uint64_t missing() const { return missing_; }

 private:
  uint64_t offset_;
  uint64_t missing_;
};

/// Finds fields by their headers and reads nothing else unless asked.
class WireReader {
 public:
  explicit WireReader(const Bytes& source) : source_(source) {}

  /// Calls `visit` with each field of a message. Throws WireError.
  template <typename Visit>
  void for_each_field(ByteRange message, const Visit& visit) {
    for (uint64_t position = message.begin; position < message.end;) {
      const WireField field = field_at(position, message.end);
      position = field.whole.end;
      visit(field);
    }
  }

  /// Valid until the next call.
  std::string_view view(ByteRange range);

 private:
  WireField field_at(uint64_t position, uint64_t end);
  uint64_t varint(uint64_t& position, uint64_t end);
  void require_room(uint64_t position, uint64_t size, uint64_t end) const;

  const Bytes& source_;
  std::string window_;
  uint64_t window_begin_ = 0;
};

void append_varint(std::string& out, uint64_t value);

/// The tag and length that go before `size` bytes of content.
std::string delimited_header(int field_number, uint64_t size);

/// The ONNX messages through which the loader and the writer reach tensors.
enum class MessageKind { kOther, kModel, kFunction, kGraph, kNode, kAttribute, kTensor };

MessageKind kind_of_field(MessageKind parent, int field_number);

}  // namespace onnx_rewrite
