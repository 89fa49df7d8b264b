#include "io/proto/schemas.h"

#include <onnx/defs/schema.h>

#include <string>

namespace onnx_rewrite {

std::optional<int> newest_opset(std::string_view domain) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(std::string(domain));
  return range == ranges.end() ? std::nullopt : std::optional(range->second.second);
}

const onnx::OpSchema* find_schema(std::string_view domain, std::string_view name, int64_t opset) {
  if (opset > newest_opset(domain).value_or(0)) return nullptr;
  return onnx::OpSchemaRegistry::Schema(std::string(name), static_cast<int>(opset), std::string(domain));
}

}  // namespace onnx_rewrite
