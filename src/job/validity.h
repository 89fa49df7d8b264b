#pragma once

#include <optional>
#include <string>

#include "io/encoded_model.h"

namespace onnx_rewrite {

/// What the ONNX checker objects to.
std::optional<std::string> check_fault(const Model& model, CheckDepth depth);

/// Throws an invalid-input error about such an objection.
[[noreturn]] void fail_check_of_input(const std::string& fault);

}  // namespace onnx_rewrite
