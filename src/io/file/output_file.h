#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "io/file/descriptor.h"
#include "io/file/temporary.h"
#include "ir/bytes.h"

namespace onnx_rewrite {

/// Told how many more bytes were written.
using ProgressSink = std::function<void(uint64_t)>;

/// Throws if `path` is a folder, or is in a folder that does not exist.
void require_place_for_file(const std::filesystem::path& path);

/// A file that appears whole or not at all: nothing is at its path until `publish`.
/// A stream (see `is_stream`) cannot be replaced, so that is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  void expect_size(uint64_t size);
  void append(std::string_view data);
  void append(const Bytes& bytes, const ProgressSink& progress);

  /// Ends the writing. If there is a file at `replaced`, takes over its permissions and waits for the
  /// disk, so that a power cut cannot leave an empty file in place of a good one.
  void finish(const std::filesystem::path& replaced);

  /// Gives the file a temporary name and closes it, for outputs of more files than a process may open.
  void park();

  /// Parks it under a temporary name of the caller's choice, on the same file system.
  void park_at(const std::filesystem::path& place);

  /// Moves the file to its path in one step, replacing what is there.
  void publish();

 private:
  /// The kernel shares or moves whole pages. Where they do not line up, it is slower than a buffer.
  bool is_aligned_with(uint64_t source_offset) const;
  void append_through_buffer(const Bytes& bytes, uint64_t offset, uint64_t size);

  /// For bytes that have to be computed: each piece is, while the one before it is written.
  void append_overlapped(const Bytes& bytes, uint64_t offset, uint64_t size);
  void choose_temporary_name();

  std::filesystem::path path_;
  bool is_stream_;
  std::unique_ptr<TemporaryPath> temporary_;  // Null while the file has no name.
  Descriptor descriptor_;
};

}  // namespace onnx_rewrite
