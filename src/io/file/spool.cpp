#include "io/file/spool.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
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
    while (!out.empty()) {
      const ssize_t count =
          ::pread(file_->get(), out.data(), out.size(), static_cast<off_t>(offset_ + offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail_system("read computed weights back from", temporary_folder().string());
      out = out.subspan(count);
      offset += count;
    }
  }

 private:
  std::shared_ptr<const Descriptor> file_;
  uint64_t offset_;
  uint64_t size_;
};

Descriptor open_spool_file() {
  std::string name = (temporary_folder() / "onnx-rewrite-XXXXXX").string();
  const SignalBlock until_unlinked;
  Descriptor file(::mkstemp(name.data()));
  if (!file) fail_system("keep computed weights (see TMPDIR) in", name);
  ::unlink(name.c_str());
  return file;
}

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
  if (!file_) file_ = std::make_shared<Descriptor>(open_spool_file());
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
