// A target's check, for people and as JSON. The fields are released: add, but never rename or remove.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "target/check.h"

namespace onnx_rewrite::cli {

/// `lossy_passes` are those that the target turned on.
std::string summary(const TargetReport& report, std::span<const std::string_view> lossy_passes = {});

Json to_json(const TargetReport& report);
Json to_json(const Source& source);

}  // namespace onnx_rewrite::cli
