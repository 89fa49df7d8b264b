#include "io/file/temporary.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <random>
#include <utility>

#include "io/file/paths.h"

namespace onnx_rewrite {
namespace {

// A linked list, because a signal handler may not allocate or lock.
TemporaryPath* newest = nullptr;
std::mutex list_mutex;

}  // namespace

std::filesystem::path unused_path_in(const std::filesystem::path& folder) {
  std::random_device random;
  return folder / fmt::format(".onnx-rewrite-{:08x}{:08x}.tmp", random(), random());
}

bool is_temporary_name(const std::filesystem::path& path) {
  return path.filename().native().starts_with(".onnx-rewrite-") && path.extension() == ".tmp";
}

Descriptor open_scratch_file(std::string_view purpose) {
  std::string name = (temporary_folder() / "onnx-rewrite-XXXXXX").string();
  const SignalBlock until_unlinked;
  Descriptor file(::mkstemp(name.data()));
  if (!file) fail_system(fmt::format("{} (see TMPDIR) in", purpose), name);
  ::unlink(name.c_str());
  return file;
}

TemporaryPath::TemporaryPath(std::filesystem::path path) : path_(std::move(path)) {
  const SignalBlock block;
  const std::scoped_lock lock(list_mutex);
  older_ = std::exchange(newest, this);
}

TemporaryPath::~TemporaryPath() {
  const SignalBlock block;
  const std::scoped_lock lock(list_mutex);
  remove();
  TemporaryPath** link = &newest;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

void TemporaryPath::remove_all() noexcept {
  for (const TemporaryPath* path = newest; path; path = path->older_) path->remove();
}

void TemporaryPath::remove() const noexcept {
  if (::unlink(path_.c_str()) != 0) ::rmdir(path_.c_str());
}

SignalBlock::SignalBlock() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalBlock::~SignalBlock() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace onnx_rewrite
