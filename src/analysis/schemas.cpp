#include "analysis/schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "io/proto/schemas.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

std::optional<std::vector<FormalOperand>> formal_operands(
    const std::vector<onnx::OpSchema::FormalParameter>& formals, size_t count) {
  const bool is_variadic = !formals.empty() && formals.back().GetOption() == onnx::OpSchema::Variadic;
  if (count > formals.size() && !is_variadic) return std::nullopt;
  std::vector<FormalOperand> operands;
  for (size_t i = 0; i < count; ++i) {
    const onnx::OpSchema::FormalParameter& formal = formals[std::min(i, formals.size() - 1)];
    const bool takes_int32 =
        std::ranges::any_of(formal.GetTypes(), [](onnx::DataType type) { return *type == "tensor(int32)"; });
    operands.push_back({formal.GetName(), formal.GetTypeStr(), takes_int32});
  }
  return operands;
}

}  // namespace

std::optional<Signature> signature_of(const Node& node) {
  const Operator& op = node.op();
  const onnx::OpSchema* schema = find_schema(op.domain, op.name, node.graph().opset(op.domain));
  if (!schema || !op.is_built_in(op.domain)) return std::nullopt;
  auto inputs = formal_operands(schema->inputs(), node.inputs().size());
  auto outputs = formal_operands(schema->outputs(), node.outputs().size());
  if (!inputs || !outputs) return std::nullopt;
  return Signature{*std::move(inputs), *std::move(outputs)};
}

std::optional<int> operator_version(std::string_view domain, std::string_view name, int64_t opset) {
  const onnx::OpSchema* schema = find_schema(domain, name, opset);
  return schema ? std::optional(schema->since_version()) : std::nullopt;
}

}  // namespace onnx_rewrite
