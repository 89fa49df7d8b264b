// ONNX's registry of operators.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx {
class OpSchema;
}

namespace onnx_rewrite {

int64_t newest_ir_version();

/// The latest version of the domain that our ONNX has. Nothing for a domain that is not ONNX's.
std::optional<int> newest_opset(std::string_view domain);

/// False for a domain that is not ONNX's.
bool is_newer_than_onnx(std::string_view domain, int64_t opset);

/// The opset that brought the operator's form at `opset`, or its first form if it came later. Nothing if no
/// opset has the operator.
std::optional<int> version_nearest(std::string_view domain, std::string_view name, int64_t opset);

/// Null past the newest opset too, where the operator may have changed.
const onnx::OpSchema* find_schema(std::string_view domain, std::string_view name, int64_t opset);
const onnx::OpSchema* newest_schema(std::string_view domain, std::string_view name);

}  // namespace onnx_rewrite
