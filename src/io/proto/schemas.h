// ONNX's registry of operators.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx {
class OpSchema;
}

namespace onnx_rewrite {

/// The latest version of the domain that our ONNX has. Nothing for a domain that is not ONNX's.
std::optional<int> newest_opset(std::string_view domain);

/// Null past the newest opset too, where the operator may have changed.
const onnx::OpSchema* find_schema(std::string_view domain, std::string_view name, int64_t opset);

}  // namespace onnx_rewrite
