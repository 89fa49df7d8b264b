#include "report/report_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"
#include "report/page/page.h"

namespace onnx_rewrite {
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

void require_no_input(const fs::path& path, std::span<const OptionFile> files,
                      std::span<const std::string> models) {
  if (is_stream(path)) return;
  if (std::ranges::any_of(models, [&](const std::string& model) { return would_replace(path, model); }))
    fail(ErrorKind::kUsage, "--report: '{}' is the model. Name another file", path.string());
  for (const OptionFile& file : files) {
    if (would_replace(path, file.path))
      fail(ErrorKind::kUsage, "--report: '{}' is a --{} file. Name another file", path.string(), file.option);
  }
}

std::string report_text(const Json& report, const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".html" || extension == ".htm") return to_html(page_of(report));
  if (extension == ".md" || extension == ".markdown") return to_markdown(page_of(report));
  return report.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace

ReportFiles::ReportFiles(const ResolvedSettings& settings, std::span<const std::string> models,
                         bool is_stdout_taken) {
  for (const fs::path& path : settings.request.reports) {
    if (is_standard_output(path) && is_stdout_taken)
      fail(ErrorKind::kUsage,
           "the model and the report cannot both go to standard output. Name a file for one");
    require_no_input(path, settings.input_files, models);
    require_replaceable(path);
    if (is_standard_output(path) && std::exchange(uses_stdout_, true)) continue;
    files_.push_back(std::make_unique<OutputFile>(path));
  }
}

void ReportFiles::write(const Json& report) {
  for (const auto& file : files_) {
    require_replaceable(file->path());  // The run may have put a data file there.
    file->append(report_text(report, file->path()));
    file->finish(file->path());
    file->publish();
  }
}

}  // namespace onnx_rewrite
