#include "io/file/platform.h"

#include <fcntl.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

#include <cerrno>
#include <cstdlib>
#include <string>

namespace onnx_rewrite::platform {

#ifdef __linux__

namespace {

bool is_disabled() {
  const char* setting = std::getenv("ONNX_REWRITE_PORTABLE_IO");
  return setting && std::string_view(setting) == "1";
}

std::string proc_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

}  // namespace

uint64_t copy_in_kernel(int from, uint64_t offset, uint64_t size, int to) {
  if (is_disabled()) return 0;
  auto position = static_cast<loff_t>(offset);
  uint64_t copied = 0;
  while (copied < size) {
    const ssize_t step = ::copy_file_range(from, &position, to, nullptr, size - copied, 0);
    if (step <= 0) break;  // The portable copy meets a real error again, and reports it.
    copied += step;
  }
  return copied;
}

void reserve_space(int descriptor, uint64_t size) {
  if (!is_disabled()) ::fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
}

Descriptor open_nameless(const std::filesystem::path& folder) {
  if (is_disabled()) return Descriptor();
  Descriptor file(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  const bool can_be_linked = file && ::access(proc_path(file.get()).c_str(), F_OK) == 0;
  return can_be_linked ? std::move(file) : Descriptor();
}

bool link_nameless(int descriptor, const std::filesystem::path& path) {
  return ::linkat(AT_FDCWD, proc_path(descriptor).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

#else

uint64_t copy_in_kernel(int, uint64_t, uint64_t, int) { return 0; }

void reserve_space(int, uint64_t) {}

Descriptor open_nameless(const std::filesystem::path&) { return Descriptor(); }

bool link_nameless(int, const std::filesystem::path&) {
  errno = ENOTSUP;
  return false;
}

#endif

std::pair<int64_t, int64_t> modified_at(const struct stat& status) {
#ifdef __APPLE__
  return {status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
}

#ifdef __GLIBC__

void tune_allocator() {
  constexpr int kMebibyte = 1 << 20;
  constexpr int kHeapStep = 192 * kMebibyte;  // Of address space. Only what is touched takes memory.
  constexpr int kSmallRun = 4 * kMebibyte;    // Stays in small pages, which are quicker to clear.
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  }
  ::mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  ::mallopt(M_MXFAST, 0);  // Merging the small chunks later, in bulk, misses the cache for each.
  ::mallopt(M_TOP_PAD, kHeapStep);
  ::mallopt(M_TRIM_THRESHOLD, kHeapStep + 64 * kMebibyte);
  char* const start = static_cast<char*>(::sbrk(0));
  void* volatile first_step = std::malloc(kMebibyte);
  if (static_cast<char*>(::sbrk(0)) - start >= kHeapStep) {
    ::madvise(start + kSmallRun, kHeapStep - kSmallRun, MADV_HUGEPAGE);
  }
  std::free(first_step);
}

#else

void tune_allocator() {}

#endif

}  // namespace onnx_rewrite::platform
