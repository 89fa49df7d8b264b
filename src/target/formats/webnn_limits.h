#pragma once

#include <filesystem>
#include <string_view>

#include "target/profile.h"

namespace onnx_rewrite {

/// Fits the `webnn` profile to one device, from `JSON.stringify(context.opSupportLimits())`.
Profile read_webnn_limits(std::string_view text, const std::filesystem::path& path, Profile webnn);

}  // namespace onnx_rewrite
