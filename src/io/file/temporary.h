// Temporary names that a signal does not leave behind.
#pragma once

#include <csignal>
#include <filesystem>
#include <string_view>

#include "io/file/descriptor.h"

namespace onnx_rewrite {

/// A hidden, random name in `folder`.
std::filesystem::path unused_path_in(const std::filesystem::path& folder);

/// Whether that is such a name.
bool is_temporary_name(const std::filesystem::path& path);

/// A file in the temporary folder that has no name. `purpose` completes "cannot" in an error.
Descriptor open_scratch_file(std::string_view purpose);

/// Removes, in the end, whatever file or empty folder is at its path.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::filesystem::path path);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  const std::filesystem::path& get() const { return path_; }

  /// For a signal handler: removes all of them, the newest first.
  static void remove_all() noexcept;

 private:
  void remove() const noexcept;

  std::filesystem::path path_;
  TemporaryPath* older_;
};

/// Holds signals back while it lives, for steps that must not be cut in half.
class SignalBlock {
 public:
  SignalBlock();
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock();

 private:
  sigset_t previous_{};
};

}  // namespace onnx_rewrite
