// A target's check, for people.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "target/check.h"

namespace onnx_rewrite {

/// `lossy_passes` are those that the target turned on.
std::string summary(const TargetReport& report, std::span<const std::string_view> lossy_passes = {});

}  // namespace onnx_rewrite
