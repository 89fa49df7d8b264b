#include "io/file/replace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <system_error>
#include <vector>

#include "fail.h"
#include "io/file/paths.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

fs::path backup_folder(const fs::path& model) { return fs::path(model) += ".onnx-rewrite-backup"; }

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void sync_folder(const fs::path& folder) {
  if (const Descriptor opened = open_folder(folder)) wait_for_disk(opened.get(), folder.native());
}

/// Keeps two runs from mixing their files. Where the file system has no locks, there is no guard.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock = open_folder(folder);
  if (lock) ::flock(lock.get(), LOCK_EX);
  return lock;
}

std::optional<std::string> recovery_advice(const fs::path& model) {
  const fs::path backup = backup_folder(model);
  std::error_code error;
  if (fs::is_empty(backup, error) || error) return std::nullopt;
  const bool new_model_arrived = entry_exists(model) && entry_exists(backup / model.filename());
  if (new_model_arrived) return std::nullopt;
  return fmt::format(
      "a run was stopped while it replaced '{0}', and the old files are in '{1}'. To get them back, move "
      "everything in that folder to '{2}', replacing what is there. To give them up, delete the folder",
      model.string(), backup.string(), folder_of(model).string());
}

/// For a folder left by a run that was killed after its last step. The old model goes last: old data without
/// it would be taken for files to move back.
void discard_stale_backup(const fs::path& model) {
  const fs::path backup = backup_folder(model);
  std::error_code error;
  const std::vector<fs::path> files(fs::directory_iterator(backup, error), {});
  for (const fs::path& file : files) {
    if (file.filename() == model.filename()) continue;
    if (std::remove(file.c_str()) != 0) fail_system("delete", file.native());
  }
  fs::remove_all(backup, error);
}

/// Undoes what it did unless it is committed.
class Replacement {
 public:
  explicit Replacement(const fs::path& model) : backup_(backup_folder(model)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    std::error_code error;
    for (const fs::path& path : brought_in_) fs::remove(path, error);
    for (const fs::path& path : std::views::reverse(moved_aside_)) {
      fs::rename(backup_ / path.filename(), path, error);
      if (error) return;  // The model must not come back without its data.
    }
    fs::remove(backup_, error);
  }

  void move_aside(const fs::path& path) {
    if (!entry_exists(path)) return;
    if (moved_aside_.empty() && ::mkdir(backup_.c_str(), 0777) != 0) fail_system("create", backup_.native());
    if (std::rename(path.c_str(), (backup_ / path.filename()).c_str()) != 0) {
      fail_system("replace", path.native());
    }
    moved_aside_.push_back(path);
  }

  void bring_in(OutputFile& file) {
    file.publish();
    brought_in_.push_back(file.path());
  }

  /// The old model goes last: while it is in the folder, the folder is known to be disposable.
  void discard_old_files() {
    std::error_code error;
    for (const fs::path& path : std::views::reverse(moved_aside_)) {
      if (!error) fs::remove(backup_ / path.filename(), error);
    }
    moved_aside_.clear();
  }

  void commit() {
    discard_old_files();
    brought_in_.clear();
  }

 private:
  fs::path backup_;
  std::vector<fs::path> moved_aside_;
  std::vector<fs::path> brought_in_;
};

}  // namespace

Descriptor lock_for_replacement(const fs::path& model, bool has_data_files) {
  if (!has_data_files && !entry_exists(backup_folder(model))) return Descriptor();
  Descriptor lock = lock_folder(folder_of(model));
  const SignalBlock block;
  if (const auto advice = recovery_advice(model)) throw Error(ErrorKind::kEnvironment, *advice);
  discard_stale_backup(model);
  return lock;
}

void publish_together(std::span<const std::unique_ptr<OutputFile>> files) {
  const fs::path& model = files.back()->path();
  if (files.size() == 1) {
    files.back()->publish();
    return;
  }
  const SignalBlock block;
  const bool replaces_a_model = entry_exists(model);
  Replacement replacement(model);
  for (const auto& file : std::views::reverse(files)) replacement.move_aside(file->path());
  for (const auto& file : files.first(files.size() - 1)) replacement.bring_in(*file);
  // Old data without an old model must not outlast this point: moved back, it would be the new model's.
  if (!replaces_a_model) replacement.discard_old_files();
  replacement.bring_in(*files.back());
  if (replaces_a_model) sync_folder(folder_of(model));  // Or a power cut could keep only the deletions.
  replacement.commit();
}

std::optional<std::string> interrupted_replacement(const fs::path& model) {
  if (!entry_exists(backup_folder(model))) return std::nullopt;
  const Descriptor lock = lock_folder(folder_of(model));  // The run may be alive, and about to finish.
  return recovery_advice(model);
}

}  // namespace onnx_rewrite
