#include "io/proto/schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <string>

namespace onnx_rewrite {

int64_t newest_ir_version() { return onnx::IR_VERSION; }

std::optional<int> newest_opset(std::string_view domain) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(std::string(domain));
  return range == ranges.end() ? std::nullopt : std::optional(range->second.second);
}

bool is_newer_than_onnx(std::string_view domain, int64_t opset) {
  const std::optional<int> newest = newest_opset(domain);
  return newest && opset > *newest;
}

std::optional<int> version_nearest(std::string_view domain, std::string_view name, int64_t opset) {
  const int newest = newest_opset(domain).value_or(0);
  for (opset = std::max<int64_t>(opset, 1); opset <= newest; ++opset) {
    if (const onnx::OpSchema* schema = find_schema(domain, name, opset)) return schema->since_version();
  }
  return std::nullopt;
}

const onnx::OpSchema* find_schema(std::string_view domain, std::string_view name, int64_t opset) {
  if (opset > newest_opset(domain).value_or(0)) return nullptr;
  return onnx::OpSchemaRegistry::Schema(std::string(name), static_cast<int>(opset), std::string(domain));
}

const onnx::OpSchema* newest_schema(std::string_view domain, std::string_view name) {
  return find_schema(domain, name, newest_opset(domain).value_or(0));
}

}  // namespace onnx_rewrite
