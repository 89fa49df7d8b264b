#pragma once

#include <span>
#include <string>
#include <vector>

#include "verify/reference.h"

namespace onnx_rewrite {

/// Warnings about outputs that would agree even if much of the model were wrong.
std::vector<std::string> warn_of_weak_outputs(std::span<const std::string> names,
                                              std::span<const Trial> trials);

}  // namespace onnx_rewrite
