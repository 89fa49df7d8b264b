#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace onnx_rewrite {

enum class ExternalData {
  kAuto,  ///< If the input had data files, or the output is too large for one file.
  kAlways,
  kNever,
  kReuse,  ///< Point at the input's data files, and write only what is not in them.
};

struct SaveOptions {
  std::filesystem::path path;  ///< `-` is standard output.
  ExternalData external_data = ExternalData::kAuto;
  std::optional<std::string> data_name;
  std::optional<uint64_t> max_shard_size;

  /// Whether the options cannot be met without data files.
  bool demand_data_files() const {
    return external_data == ExternalData::kAlways || data_name || max_shard_size;
  }
};

/// Throws if the options contradict each other or the path cannot be a file, whatever the model.
void validate(const SaveOptions& options);

}  // namespace onnx_rewrite
