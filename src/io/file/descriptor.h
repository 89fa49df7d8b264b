#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace onnx_rewrite {

/// The most to ask of one read or write. macOS rejects 2 GiB, where Linux does a part.
inline constexpr size_t kLargestTransfer = size_t{1} << 30;

inline constexpr uint64_t kPageSize = 4096;

/// Of one model's data files. The others are closed between uses, since a process may open only so many.
inline constexpr size_t kMaxOpenFiles = 64;

/// Owns a POSIX file descriptor, which never has the number of a standard stream.
class Descriptor {
 public:
  explicit Descriptor(int number = -1);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Writes all of `data`. `name` is for the error message.
void write_fully(int descriptor, std::span<const char> data, std::string_view name);

/// Fills `out` from `offset` on. False with `errno` set if it cannot, or with 0 there if the file ends first.
bool read_fully(int descriptor, uint64_t offset, std::span<char> out);

void wait_for_disk(int descriptor, std::string_view name);

/// Throws an environment error for `errno`: "cannot ACTION 'NAME': CAUSE", and the way out.
[[noreturn]] void fail_system(std::string_view action, std::string_view name);

}  // namespace onnx_rewrite
