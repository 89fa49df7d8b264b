#pragma once

#include <filesystem>
#include <string>

namespace onnx_rewrite::cli {

/// A --config file, in a form that CLI11 does not misread: without comments and a byte order mark, and with
/// quotes around bare values, which it would split at commas and spaces. Throws a usage error.
std::string read_config_text(const std::filesystem::path& path);

}  // namespace onnx_rewrite::cli
