// The commands, and what several of them share.
#pragma once

#include <string>

#include "cli/command.h"
#include "io/loader.h"

namespace onnx_rewrite::cli {

CommandSpec rewrite_command();
CommandSpec inspect_command();
CommandSpec check_command();
CommandSpec verify_command();
CommandSpec passes_command();
CommandSpec rules_command();
CommandSpec targets_command();

inline constexpr const char* kModelHelp = "A model: .onnx, .onnxtxt, or - for standard input";

/// Throws a usage error if no path was given.
LoadedModel load_argument(const std::string& path);

/// Logs an error if the model does not suit its target, and a warning if nodes merely fall back.
void log_target_verdict(const TargetReport& report, const ResolvedSettings& settings);

}  // namespace onnx_rewrite::cli
