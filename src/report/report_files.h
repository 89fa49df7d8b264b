#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/file/output_file.h"
#include "job/settings/resolved_settings.h"
#include "report/json_fwd.h"

namespace onnx_rewrite {

/// The destinations of --report. They are opened before the work, so that a bad one stops it early.
class ReportFiles {
 public:
  /// Throws a usage error for one that would overwrite a model, or a file that an option names as an input.
  ReportFiles(const ResolvedSettings& settings, std::span<const std::string> models, bool is_stdout_taken);

  bool empty() const { return files_.empty(); }
  bool uses_stdout() const { return uses_stdout_; }

  void write(const Json& report);

 private:
  std::vector<std::unique_ptr<OutputFile>> files_;
  bool uses_stdout_ = false;
};

}  // namespace onnx_rewrite
