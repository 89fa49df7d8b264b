#include "analysis/schemas.h"

#include <onnx/defs/schema.h>

namespace onnx_rewrite {

std::optional<int> operator_version(std::string_view domain, std::string_view name, int64_t opset) {
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(std::string(name), static_cast<int>(opset), std::string(domain));
  return schema ? std::optional(schema->since_version()) : std::nullopt;
}

}  // namespace onnx_rewrite
