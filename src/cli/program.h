#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace onnx_rewrite::cli {

/// `arguments` come without the program's name. Reports every failure itself.
ExitStatus run_program(std::vector<std::string> arguments);

}  // namespace onnx_rewrite::cli
