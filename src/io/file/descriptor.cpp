#include "io/file/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "fail.h"

namespace onnx_rewrite {
namespace {

std::string_view way_out(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT: return ". Free some space, or write to another disk";
    case EFBIG: return ". Raise the file size limit, or pass --max-shard-size";
    case EACCES:
    case EPERM:
    case EROFS: return ". Choose a folder that you may write to";
    case ENOENT:
    case ENOTDIR: return ". Create its folder first";
    case EISDIR: return ". Give a file name, not a folder";
    case ENAMETOOLONG: return ". Choose a shorter name";
    case EMFILE: return ". Raise the limit with `ulimit -n`, or write fewer shards";
    default: return "";
  }
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  // The caller has closed a standard stream. A file that kept its number would receive the log.
  number_ = ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int error = errno;
  ::close(number);
  errno = error;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void write_fully(int descriptor, std::span<const char> data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t written = ::write(descriptor, data.data(), std::min(data.size(), kLargestTransfer));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_system("write", name);
    data = data.subspan(written);
  }
}

bool read_fully(int descriptor, uint64_t offset, std::span<char> out) {
  while (!out.empty()) {
    const ssize_t count =
        ::pread(descriptor, out.data(), std::min(out.size(), kLargestTransfer), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = 0;
    if (count <= 0) return false;
    out = out.subspan(count);
    offset += count;
  }
  return true;
}

void wait_for_disk(int descriptor, std::string_view name) {
  if (::fsync(descriptor) != 0 && errno != EINVAL) fail_system("write", name);
}

void fail_system(std::string_view action, std::string_view name) {
  const int error = errno;
  fail(ErrorKind::kEnvironment, "cannot {} '{}': {}{}", action, name, std::generic_category().message(error),
       way_out(error));
}

}  // namespace onnx_rewrite
