#include "io/load/varint_bytes.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

namespace onnx_rewrite {
namespace {

constexpr int kMaxVarintSize = 10;

/// Hands out a Bytes' bytes one at a time.
class ByteStream {
 public:
  ByteStream(const Bytes& source, uint64_t position) : source_(source), position_(position), end_(position) {}

  uint64_t position() const { return position_; }

  uint8_t next() {
    if (position_ == end_) refill();
    return static_cast<uint8_t>(buffer_[buffer_.size() - (end_ - position_++)]);
  }

  uint64_t next_varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 7 * kMaxVarintSize; shift += 7) {
      const uint8_t byte = next();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

 private:
  void refill() {
    buffer_.resize(std::clamp<uint64_t>(source_.size() - position_, 1, uint64_t{64} << 10));
    source_.read(position_, buffer_);
    end_ += buffer_.size();
  }

  const Bytes& source_;
  std::string buffer_;
  uint64_t position_;
  uint64_t end_;
};

class VarintBytes final : public Bytes {
 public:
  VarintBytes(BytesPtr packed, uint64_t count, int width)
      : packed_(std::move(packed)), count_(count), width_(width) {}

  uint64_t size() const override { return count_ * width_; }

  void read(uint64_t offset, std::span<char> out) const override {
    const std::scoped_lock lock(mutex_);
    if (offset < cursor_.index * width_) cursor_ = {};
    ByteStream stream(*packed_, cursor_.position);
    const uint64_t end = offset + out.size();
    for (uint64_t index = cursor_.index; index * width_ < end; ++index) {
      cursor_ = {index, stream.position()};
      uint64_t value = stream.next_varint();
      for (uint64_t at = index * width_; at < (index + 1) * width_; ++at, value >>= 8) {
        if (at >= offset && at < end) out[at - offset] = static_cast<char>(value);
      }
    }
  }

 private:
  /// The last varint that was read, and where it starts.
  struct Cursor {
    uint64_t index = 0;
    uint64_t position = 0;
  };

  BytesPtr packed_;
  uint64_t count_;
  uint64_t width_;
  mutable std::mutex mutex_;
  mutable Cursor cursor_;
};

}  // namespace

std::optional<uint64_t> count_varints(const Bytes& packed) {
  ByteStream stream(packed, 0);
  uint64_t count = 0;
  int unfinished = 0;
  for (uint64_t left = packed.size(); left > 0; --left) {
    const bool is_last = stream.next() < 0x80;
    count += is_last ? 1 : 0;
    unfinished = is_last ? 0 : unfinished + 1;
    if (unfinished == kMaxVarintSize) return std::nullopt;
  }
  return unfinished == 0 ? std::optional(count) : std::nullopt;
}

BytesPtr decode_varints(BytesPtr packed, uint64_t count, int width) {
  return std::make_shared<VarintBytes>(std::move(packed), count, width);
}

}  // namespace onnx_rewrite
