#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/file/input_file.h"
#include "io/flaws.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// The files that a model was read from. Its large tensors are still in them.
struct SourceFiles {
  InputFilePtr model;
  std::map<std::string, InputFilePtr> data;  ///< By location, as the model writes it.

  uint64_t total_size() const;

  /// Whether putting a new file at `path` would take one of the data files away.
  bool has_data_at(const std::filesystem::path& path) const;
  bool has_model_at(const std::filesystem::path& path) const;

  /// Throws if something has written to one of the files since it was opened.
  void require_unchanged() const;
};

struct LoadedModel {
  std::unique_ptr<Model> model;
  SourceFiles files;
  std::vector<Flaw> flaws;  ///< Of the file. Those that the loader lists, it has repaired in `model`.
};

bool is_text_model(const std::filesystem::path& path);

/// `-` is standard input.
InputFilePtr open_model(const std::filesystem::path& path);

LoadedModel load_model(const InputFilePtr& file);

}  // namespace onnx_rewrite
