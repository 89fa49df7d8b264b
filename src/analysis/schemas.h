// Questions for ONNX's operator schemas.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx_rewrite {

/// The opset that introduced the form which the operator has at `opset`. Nothing if ONNX knows none.
std::optional<int> operator_version(std::string_view domain, std::string_view name, int64_t opset);

}  // namespace onnx_rewrite
