#include "io/loader.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <set>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"
#include "io/file/replace.h"
#include "io/load/importer.h"
#include "ir/names.h"

namespace onnx_rewrite {

uint64_t SourceFiles::total_size() const {
  uint64_t size = model->size();
  std::set<std::filesystem::path> counted;  // `a.bin` and `./a.bin` are one file.
  for (const auto& [location, file] : data) {
    if (counted.insert(file->path()).second) size += file->size();
  }
  return size;
}

bool SourceFiles::has_data_at(const std::filesystem::path& path) const {
  return std::ranges::any_of(data,
                             [&](const auto& entry) { return would_replace(path, entry.second->path()); });
}

bool SourceFiles::has_model_at(const std::filesystem::path& path) const {
  return !model->is_from_stream() && would_replace(path, model->path());
}

void SourceFiles::require_unchanged() const {
  model->require_unchanged();
  for (const auto& [location, file] : data) file->require_unchanged();
}

bool is_text_model(const std::filesystem::path& path) {
  return absl::EqualsIgnoreCase(path.extension().native(), ".onnxtxt");
}

InputFilePtr open_model(const std::filesystem::path& path) {
  if (const auto advice = interrupted_replacement(path)) throw Error(ErrorKind::kUnreadableInput, *advice);
  return InputFile::open(path);
}

LoadedModel load_model(const InputFilePtr& file) {
  const ParsedModel parsed = is_text_model(file->path()) ? parse_text(*file) : parse_binary(file);
  DataFiles data_files(file);
  TensorImporter tensors(parsed.payloads, data_files);
  ImportedModel imported = import_model(*parsed.proto, tensors);
  // Another run may have replaced the model and its data since the model was opened. It moves the model
  // first.
  if (!data_files.opened().empty()) file->require_still_at_path();
  if (std::ranges::count(imported.flaws, Flaw::Kind::kUnsorted, &Flaw::kind) > 0) {
    NameAllocator names(*imported.model);
    rename_shadowing_values(*imported.model, names);
  }
  return {std::move(imported.model), {file, data_files.opened()}, std::move(imported.flaws)};
}

}  // namespace onnx_rewrite
