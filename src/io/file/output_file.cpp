#include "io/file/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "io/background.h"
#include "io/file/input_file.h"
#include "io/file/paths.h"
#include "io/file/platform.h"

namespace onnx_rewrite {
namespace {

constexpr uint64_t kProgressStep = uint64_t{64} << 20;
constexpr uint64_t kBufferSize = uint64_t{256} << 10;  // Stays in the processor's cache.
constexpr uint64_t kRecipePiece = uint64_t{2} << 20;   // Takes far longer than starting a thread.

Descriptor open_stream(const std::filesystem::path& path) {
  // Opened anew, a file that the shell appends to would be emptied.
  if (const std::optional<int> number = descriptor_named_by(path)) {
    if (*number <= STDERR_FILENO || (::fcntl(*number, F_GETFL) & O_APPEND) != 0)
      return Descriptor(::dup(*number));
  }
  return Descriptor(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
}

}  // namespace

void require_place_for_file(const std::filesystem::path& path) {
  if (is_stream(path)) return;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored) || !path.has_filename()) {
    errno = EISDIR;
  } else if (::access((folder_of(path) / ".").c_str(), F_OK) == 0) {
    return;
  }
  fail_system("create", path.native());
}

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)), is_stream_(is_stream(path_)) {
  require_place_for_file(path_);
  if (is_stream_) {
    descriptor_ = open_stream(path_);
  } else if (descriptor_ = platform::open_nameless(folder_of(path_)); !descriptor_) {
    choose_temporary_name();
    descriptor_ =
        Descriptor(::open(temporary_->get().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (!descriptor_) fail_system("create", path_.native());
}

void OutputFile::choose_temporary_name() {
  temporary_ = std::make_unique<TemporaryPath>(unused_path_in(folder_of(path_)));
}

void OutputFile::expect_size(uint64_t size) {
  if (!is_stream_) platform::reserve_space(descriptor_.get(), size);
}

void OutputFile::append(std::string_view data) { write_fully(descriptor_.get(), data, path_.native()); }

void OutputFile::append(const Bytes& bytes, const ProgressSink& progress) {
  const auto* range = dynamic_cast<const FileRange*>(&bytes);
  for (uint64_t offset = 0; offset < bytes.size(); offset += kProgressStep) {
    const uint64_t step = std::min(kProgressStep, bytes.size() - offset);
    uint64_t copied = 0;
    if (range && is_aligned_with(range->offset() + offset)) {
      copied = platform::copy_in_kernel(range->file().descriptor()->get(), range->offset() + offset, step,
                                        descriptor_.get());
    }
    if (!range && step > kRecipePiece) {
      append_overlapped(bytes, offset, step);
    } else {
      append_through_buffer(bytes, offset + copied, step - copied);
    }
    if (progress) progress(step);
  }
}

bool OutputFile::is_aligned_with(uint64_t source_offset) const {
  const off_t position = ::lseek(descriptor_.get(), 0, SEEK_CUR);
  return position >= 0 && position % kPageSize == source_offset % kPageSize;
}

void OutputFile::append_through_buffer(const Bytes& bytes, uint64_t offset, uint64_t size) {
  std::string buffer;
  for (const uint64_t end = offset + size; offset < end; offset += buffer.size()) {
    buffer.resize(std::min(kBufferSize, end - offset));
    bytes.read(offset, buffer);
    append(buffer);
  }
}

void OutputFile::append_overlapped(const Bytes& bytes, uint64_t offset, uint64_t size) {
  std::string ready;
  std::string next;
  for (const uint64_t end = offset + size; offset < end; offset += ready.size()) {
    next.resize(std::min(kRecipePiece, end - offset));
    auto evaluation = in_background([&] { bytes.read(offset, next); });
    append(ready);
    evaluation.get();
    ready.swap(next);
  }
  append(ready);
}

void OutputFile::finish(const std::filesystem::path& replaced) {
  struct stat status{};
  if (is_stream_ || ::stat(replaced.c_str(), &status) != 0) return;
  ::fchmod(descriptor_.get(), status.st_mode & 0777);  // Some file systems have no permissions.
  wait_for_disk(descriptor_.get(), path_.native());
}

void OutputFile::park() {
  if (!descriptor_) return;
  if (!temporary_ && !is_stream_) {
    choose_temporary_name();
    if (!platform::link_nameless(descriptor_.get(), temporary_->get())) fail_system("create", path_.native());
  }
  // A network file system may report a full disk only now.
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail_system("write", path_.native());
}

void OutputFile::park_at(const std::filesystem::path& place) {
  park();
  auto moved = std::make_unique<TemporaryPath>(place);
  if (std::rename(temporary_->get().c_str(), place.c_str()) != 0) fail_system("create", path_.native());
  temporary_ = std::move(moved);
}

void OutputFile::publish() {
  const SignalBlock block;
  park();
  if (!is_stream_ && std::rename(temporary_->get().c_str(), path_.c_str()) != 0) {
    fail_system("create", path_.native());
  }
}

}  // namespace onnx_rewrite
