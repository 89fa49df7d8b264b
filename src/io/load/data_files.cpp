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

/// Judged on the path as written, not on where links lead: a Hugging Face cache is made of links.
bool stays_inside(const std::string& location) {
  const fs::path path = fs::path(location).lexically_normal();
  return !location.empty() && location.find('\0') == std::string::npos && path.is_relative() &&
         *path.begin() != "..";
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
