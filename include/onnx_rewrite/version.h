#pragma once

#include <string_view>

namespace onnx_rewrite {

/// This release, as MAJOR.MINOR.PATCH.
std::string_view version();

/// The release of the ONNX library that checks models.
std::string_view onnx_version();

}  // namespace onnx_rewrite
