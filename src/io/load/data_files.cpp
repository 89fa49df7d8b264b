#include "io/load/data_files.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "fail.h"
#include "io/file/paths.h"
#include "io/load/diagnose.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

bool stays_inside(const std::string& location) {
  const fs::path path = fs::path(location).lexically_normal();
  return !location.empty() && location.find('\0') == std::string::npos && path.is_relative() &&
         *path.begin() != "..";
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool lies_under(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// Or a downloaded model could have any file of this machine copied into the output. In a Hugging Face cache,
/// the model and its data are links into one other folder.
void require_no_link_out(const fs::path& data, const fs::path& model) {
  const fs::path target = resolved(data);
  if (lies_under(target, resolved(folder_of(model))) || lies_under(target, resolved(model).parent_path()))
    return;
  fail(ErrorKind::kUnreadableInput,
       "the data file '{}' leads through a link to '{}', which is outside the model's folder. If that is the "
       "model's data, copy it beside the model",
       data.string(), target.string());
}

}  // namespace

InputFilePtr DataFiles::open(const std::string& location, std::string_view tensor_name) const {
  if (!stays_inside(location)) {
    fail(ErrorKind::kUnreadableInput,
         "the tensor '{}' has its data at '{}', which is outside the model's folder. Save the model again "
         "with its data beside it",
         tensor_name, location);
  }
  if (model_file_->is_from_stream()) {
    fail(ErrorKind::kUnreadableInput,
         "the model keeps its weights in '{}', and a pipe has no folder to look in. Pass the model's path",
         location);
  }
  const fs::path path = folder_of(model_file_->path()) / fs::path(location).lexically_normal();
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    fail(ErrorKind::kUnreadableInput,
         "the data file '{}' of the tensor '{}' is missing. Copy or download it to the model's folder, under "
         "that name",
         path.string(), tensor_name);
  }
  require_no_link_out(path, model_file_->path());
  const std::shared_ptr<InputFile> file = InputFile::open(path);
  if (opened_.size() >= kMaxOpenFiles) file->release();
  return file;
}

BytesPtr DataFiles::range(const ExternalReference& reference, std::string_view tensor_name) {
  auto known = opened_.find(reference.location);
  if (known == opened_.end())
    known = opened_.emplace(reference.location, open(reference.location, tensor_name)).first;
  const InputFilePtr& file = known->second;

  const uint64_t available = file->size() - std::min(reference.offset, file->size());
  const uint64_t length = reference.length.value_or(available);
  if (length > available) {
    fail_if_placeholder(*file);
    fail(ErrorKind::kUnreadableInput,
         "the data file '{}' is too short: it has {} bytes, and the tensor '{}' needs {} at offset {}. "
         "Download it again, and check that it belongs to this model",
         file->path().string(), file->size(), tensor_name, length, reference.offset);
  }
  return std::make_shared<FileRange>(file, reference.offset, length);
}

}  // namespace onnx_rewrite
