#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/exit_status.h"
#include "job/settings/settings.h"
#include "report/json_fwd.h"

namespace onnx_rewrite::cli {

/// What the command line asks of a command.
struct Invocation {
  std::vector<std::string> arguments;  ///< One for each that the command takes. Empty where it was left out.
  ResolvedSettings settings;
  std::FILE* stream =
      stdout;  ///< For results. Standard error when standard output carries a model or a report.

  /// Prints, unless `--quiet` is set.
  void show(std::string_view text) const;
};

class Command {
 public:
  explicit Command(const Invocation& invocation) : call(invocation) {}
  virtual ~Command() = default;

  virtual bool writes_model_to_stdout() const { return false; }

  virtual ExitStatus run() = 0;

  /// Adds its own fields to the report. Called even if `run` threw, or never began.
  virtual void describe(Json& report) const = 0;

 protected:
  const Invocation& call;
};

struct Argument {
  std::string name;
  std::string help;
};

struct CommandSpec {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  Scope scope = kForListings;
  std::vector<Argument> arguments;  ///< No report may overwrite the files that they name.
  std::unique_ptr<Command> (*make)(const Invocation&) = nullptr;
};

template <typename T>
std::unique_ptr<Command> make_command(const Invocation& invocation) {
  return std::make_unique<T>(invocation);
}

}  // namespace onnx_rewrite::cli
