#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "io/file/output_file.h"

namespace onnx_rewrite::cli {

/// The destinations of --report. They are opened before the work, so that a bad one stops it early.
class ReportFiles {
 public:
  ReportFiles(std::span<const std::filesystem::path> paths, const Command& command,
              std::span<const std::string> configs);

  bool empty() const { return files_.empty(); }
  bool uses_stdout() const { return uses_stdout_; }

  void write(const Json& report);

 private:
  std::vector<std::unique_ptr<OutputFile>> files_;
  bool uses_stdout_ = false;
};

}  // namespace onnx_rewrite::cli
