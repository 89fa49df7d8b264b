#include "io/file/spool.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "io/file/paths.h"
#include "io/file/temporary.h"

namespace onnx_rewrite {
namespace {

class SpooledBytes final : public Bytes {
 public:
  SpooledBytes(std::shared_ptr<const Descriptor> file, uint64_t offset, uint64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  uint64_t size() const override { return size_; }

  void read(uint64_t offset, std::span<char> out) const override {
    if (!read_fully(file_->get(), offset_ + offset, out))
      fail_system("read computed weights back from", temporary_folder().string());
  }

 private:
  std::shared_ptr<const Descriptor> file_;
  uint64_t offset_;
  uint64_t size_;
};

}  // namespace

BytesPtr Spool::keep(BytesPtr bytes) {
  constexpr uint64_t kAlwaysInMemory = 1024;
  constexpr uint64_t kMostInMemory = uint64_t{16} << 20;
  constexpr uint64_t kPiece = uint64_t{1} << 20;
  const uint64_t size = bytes->size();
  if (size <= kAlwaysInMemory) return bytes;
  if (in_memory_ + size <= kMostInMemory) {
    in_memory_ += size;
    return bytes;
  }
  if (!file_) file_ = std::make_shared<Descriptor>(open_scratch_file("keep computed weights"));
  const std::string folder = temporary_folder().string();
  std::vector<char> buffer(std::min(size, kPiece));
  for (uint64_t done = 0; done < size; done += kPiece) {
    const std::span<char> piece = std::span(buffer).first(std::min(kPiece, size - done));
    bytes->read(done, piece);
    write_fully(file_->get(), piece, folder);
  }
  return std::make_shared<SpooledBytes>(file_, std::exchange(in_file_, in_file_ + size), size);
}

}  // namespace onnx_rewrite
