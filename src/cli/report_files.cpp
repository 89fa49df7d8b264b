#include "cli/report_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "fail.h"
#include "io/file/paths.h"

namespace onnx_rewrite::cli {
namespace {

namespace fs = std::filesystem;

/// Which files are a model's data is not known yet, so every binary file counts as one.
bool holds_binary_data(const fs::path& path) {
  if (is_stream(path)) return false;
  std::array<char, 4096> start{};
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), start.size());
  return std::ranges::any_of(std::span(start).first(file.gcount()), [](char byte) {
    return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
  });
}

void require_replaceable(const fs::path& path) {
  if (holds_binary_data(path)) {
    fail(ErrorKind::kUsage, "--report: '{}' holds binary data, such as a model's. Name another file",
         path.string());
  }
}

void validate(const fs::path& path, const Command& command) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".md" || extension == ".html") {
    fail(ErrorKind::kUsage, "--report: this release writes JSON only. Name a .json file in place of '{}'",
         path.string());
  }
  if (is_standard_output(path) && command.writes_model_to_stdout()) {
    fail(ErrorKind::kUsage,
         "the model and the report cannot both go to standard output. Name a file for one");
  }
  const auto is_replaced = [&](const fs::path& model) { return would_replace(path, model); };
  if (!is_stream(path) && std::ranges::any_of(command.model_paths(), is_replaced)) {
    fail(ErrorKind::kUsage, "--report: '{}' is the model. Name another file", path.string());
  }
  require_replaceable(path);
}

}  // namespace

ReportFiles::ReportFiles(std::span<const fs::path> paths, const Command& command) {
  for (const fs::path& path : paths) {
    validate(path, command);
    if (is_standard_output(path) && std::exchange(uses_stdout_, true)) continue;
    files_.push_back(std::make_unique<OutputFile>(path));
  }
}

void ReportFiles::write(const Json& report) {
  const std::string text = report.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
  for (const auto& file : files_) {
    require_replaceable(file->path());  // The run may have put a data file there.
    file->append(text);
    file->finish();
    file->publish();
  }
}

}  // namespace onnx_rewrite::cli
