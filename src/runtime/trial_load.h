#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/session.h"

namespace onnx_rewrite {

/// Why the runtime does not load the model. It tries in a child process, since its optimizer may crash.
/// Nothing also if no answer is to be had: no process, no memory, or more than a minute.
std::optional<std::string> find_load_fault(const Runtime& runtime, const std::filesystem::path& model,
                                           Optimizer optimizer);

}  // namespace onnx_rewrite
