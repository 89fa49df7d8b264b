#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>
#include <string>

#include "io/file/descriptor.h"
#include "ir/bytes.h"

namespace onnx_rewrite {

/// A file that tensors are read from for as long as the model lives.
class InputFile final : public Bytes {
 public:
  /// `-` is standard input. A pipe is copied to a temporary file first, since the loader seeks.
  static std::shared_ptr<InputFile> open(const std::filesystem::path& path);

  InputFile(std::filesystem::path path, Descriptor descriptor, bool is_from_stream);

  uint64_t size() const override { return status_.st_size; }
  void read(uint64_t offset, std::span<char> out) const override;

  const std::filesystem::path& path() const { return path_; }

  /// It came through a pipe or a descriptor, so it has no folder and no data files.
  bool is_from_stream() const { return is_from_stream_; }

  /// Closes the file between reads, for models that have more data files than a process may open.
  void release() { descriptor_.reset(); }
  std::shared_ptr<const Descriptor> descriptor() const;

  /// Throws if something has written to the file since it was opened.
  void require_unchanged() const;

  /// Throws if its path has come to lead to another file, too.
  void require_still_at_path() const;

 private:
  [[noreturn]] void fail_changed() const;

  std::filesystem::path path_;
  std::shared_ptr<const Descriptor> descriptor_;
  struct stat status_{};
  bool is_from_stream_;
};

using InputFilePtr = std::shared_ptr<const InputFile>;

/// Bytes that the writer can copy from file to file.
class FileRange final : public Bytes {
 public:
  FileRange(InputFilePtr file, uint64_t offset, uint64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<char> out) const override { file_->read(offset_ + offset, out); }

  const InputFile& file() const { return *file_; }
  uint64_t offset() const { return offset_; }

 private:
  InputFilePtr file_;
  uint64_t offset_;
  uint64_t size_;
};

}  // namespace onnx_rewrite
