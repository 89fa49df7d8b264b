#include "rewrite/pattern/number_types.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "io/proto/schemas.h"

namespace onnx_rewrite::pattern {
namespace {

/// The condition of a Where is no data.
ElementType data_type(const NeighbourTypes& types) {
  const auto data = std::ranges::find_if(types.inputs, [](const std::optional<ElementType>& type) {
    return type && type != ElementType::kBool;
  });
  return data == types.inputs.end() ? types.result : **data;
}

bool allows(const onnx::OpSchema::FormalParameter& formal, ElementType type) {
  const std::string name = fmt::format("tensor({})", type_name(type));
  return std::ranges::any_of(formal.GetTypes(), [&](onnx::DataType each) { return *each == name; });
}

}  // namespace

ElementType type_of_number(const Call& call, size_t input, int64_t opset, const NeighbourTypes& types) {
  const onnx::OpSchema* schema = find_schema(call.domain, call.op, opset);
  if (!schema || schema->inputs().empty()) return data_type(types);
  const auto formal = [&](size_t i) -> const auto& {
    return schema->inputs()[std::min(i, schema->inputs().size() - 1)];
  };
  for (size_t i = 0; i < types.inputs.size(); ++i) {
    if (types.inputs[i] && formal(i).GetTypeStr() == formal(input).GetTypeStr()) return *types.inputs[i];
  }
  const ElementType data = data_type(types);
  if (data == ElementType::kUndefined && allows(formal(input), ElementType::kFloat)) return data;
  for (const ElementType type : {data, ElementType::kInt64, ElementType::kFloat, ElementType::kBool}) {
    if (allows(formal(input), type)) return type;
  }
  return data;
}

}  // namespace onnx_rewrite::pattern
