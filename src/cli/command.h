#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

#include "cli/exit_status.h"

namespace onnx_rewrite::cli {

class Parser;

using Json = nlohmann::ordered_json;

/// Where a command's results go.
struct Console {
  std::FILE* stream = stdout;  ///< Standard error when standard output carries a model or a report.
  bool quiet = false;
  std::vector<std::filesystem::path> reports;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare_options(Parser& parser) = 0;

  /// The files that it reads and writes, which no report may replace.
  virtual std::vector<std::filesystem::path> protected_paths() const = 0;
  virtual bool writes_model_to_stdout() const { return false; }

  virtual ExitStatus run(const Console& console) = 0;

  /// Adds its own fields to the report. Called after `run`, even if that threw.
  virtual void describe(Json& report) const = 0;
};

std::unique_ptr<Command> make_rewrite_command();
std::unique_ptr<Command> make_inspect_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_passes_command();
std::unique_ptr<Command> make_targets_command();

}  // namespace onnx_rewrite::cli
