#include "io/file/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "fail.h"
#include "io/file/paths.h"
#include "io/file/platform.h"
#include "io/file/temporary.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void fail_reading(const std::filesystem::path& path) {
  const int error = errno;
  fail(error == EMFILE ? ErrorKind::kEnvironment : ErrorKind::kUnreadableInput,
       "cannot read '{}': {}. Check the path and its permissions", path.string(),
       std::generic_category().message(error));
}

Descriptor open_for_reading(const std::filesystem::path& path) {
  Descriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_reading(path);
  return file;
}

struct stat status_of(const Descriptor& file, const std::filesystem::path& path) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) fail_reading(path);
  return status;
}

Descriptor copy_of_stream(const Descriptor& stream, const std::filesystem::path& path) {
  Descriptor copy = open_scratch_file("buffer the input");
  std::vector<char> buffer(size_t{1} << 20);
  while (const ssize_t count = ::read(stream.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_reading(path);
    write_fully(copy.get(), std::span(buffer).first(count), temporary_folder().native());
  }
  return copy;
}

bool is_same_content(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino && a.st_size == b.st_size &&
         platform::modified_at(a) == platform::modified_at(b);
}

}  // namespace

std::shared_ptr<InputFile> InputFile::open(const std::filesystem::path& path) {
  Descriptor file = open_for_reading(path);
  const struct stat status = status_of(file, path);
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorKind::kUnreadableInput, "'{}' is a folder. Name the .onnx file in it", path.string());
  }
  if (::isatty(file.get()) != 0) {
    fail(ErrorKind::kUsage, "'{}' is a terminal. Pipe a model in, or name a file", path.string());
  }
  const bool is_seekable = S_ISREG(status.st_mode) && ::lseek(file.get(), 0, SEEK_CUR) == 0;
  if (!is_seekable) return std::make_shared<InputFile>(path, copy_of_stream(file, path), true);
  return std::make_shared<InputFile>(path, std::move(file), is_stream(path));
}

InputFile::InputFile(std::filesystem::path path, Descriptor descriptor, bool is_from_stream)
    : path_(std::move(path)),
      descriptor_(std::make_shared<Descriptor>(std::move(descriptor))),
      status_(status_of(*descriptor_, path_)),
      is_from_stream_(is_from_stream) {}

std::shared_ptr<const Descriptor> InputFile::descriptor() const {
  if (descriptor_) return descriptor_;
  auto reopened = std::make_shared<Descriptor>(open_for_reading(path_));
  if (!is_same_content(status_, status_of(*reopened, path_))) fail_changed();
  return reopened;
}

void InputFile::read(uint64_t offset, std::span<char> out) const {
  const std::shared_ptr<const Descriptor> file = descriptor();
  if (read_fully(file->get(), offset, out)) return;
  errno == 0 ? fail_changed() : fail_reading(path_);
}

void InputFile::require_unchanged() const {
  if (!is_same_content(status_, status_of(*descriptor(), path_))) fail_changed();
}

void InputFile::require_still_at_path() const {
  struct stat now{};
  if (::stat(path_.c_str(), &now) != 0 || !is_same_content(status_, now)) fail_changed();
}

void InputFile::fail_changed() const {
  fail(ErrorKind::kUnreadableInput,
       "'{}' changed while it was being read. Let its writer finish, and run again", path_.string());
}

}  // namespace onnx_rewrite
