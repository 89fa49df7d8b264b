#include "onnx_rewrite/version.h"

#include <onnx/common/version.h>

namespace onnx_rewrite {

std::string_view version() { return ONNX_REWRITE_VERSION; }

std::string_view onnx_version() { return onnx::LAST_RELEASE_VERSION; }

}  // namespace onnx_rewrite
