#include "analysis/operators/schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "io/proto/schemas.h"
#include "ir/graph.h"
#include "ir/model.h"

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

const onnx::OpSchema* schema_of_node(const Node& node) {
  const Operator& op = node.op();
  return op.is_built_in(op.domain) ? find_schema(op.domain, op.name, node.graph().opset(op.domain)) : nullptr;
}

AttributeValue schema_default(const onnx::AttributeProto& value) {
  if (value.has_i()) return value.i();
  if (value.has_f()) return value.f();
  if (value.has_s()) return value.s();
  if (value.ints_size() > 0) return std::vector<int64_t>(value.ints().begin(), value.ints().end());
  if (value.strings_size() > 0)
    return std::vector<std::string>(value.strings().begin(), value.strings().end());
  return {};
}

bool computes_its_pads(const Node& node) {
  const Attribute* auto_pad = node.attribute("auto_pad");
  const std::string* mode = auto_pad ? auto_pad->as<std::string>() : nullptr;
  return (mode && mode->starts_with("SAME")) || node.attribute("output_shape");
}

/// The defaults that ONNX gives only in prose.
AttributeValue documented_default(const Node& node, std::string_view name) {
  using Names = std::vector<std::string>;
  if (name == "strides" || name == "dilations") return std::vector<int64_t>{1};
  if (name == "output_padding" || (name == "pads" && !computes_its_pads(node)))
    return std::vector<int64_t>{0};
  if (name == "activations" && node.is("GRU")) return Names{"Sigmoid", "Tanh"};
  if (name == "activations" && node.is("LSTM")) return Names{"Sigmoid", "Tanh", "Tanh"};
  return {};
}

}  // namespace

std::optional<Signature> signature_of(const Node& node) {
  const onnx::OpSchema* schema = schema_of_node(node);
  if (!schema) return std::nullopt;
  auto inputs = formal_operands(schema->inputs(), node.inputs().size());
  auto outputs = formal_operands(schema->outputs(), node.outputs().size());
  if (!inputs || !outputs) return std::nullopt;
  return Signature{*std::move(inputs), *std::move(outputs)};
}

std::optional<int> operator_version(std::string_view domain, std::string_view name, int64_t opset) {
  const onnx::OpSchema* schema = find_schema(domain, name, opset);
  return schema ? std::optional(schema->since_version()) : std::nullopt;
}

bool is_onnx_operator(std::string_view domain, std::string_view name) {
  return newest_schema(domain, name) != nullptr;
}

std::set<std::string> onnx_operator_names(std::string_view domain) {
  std::set<std::string> names;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    if (schema.domain() == domain) names.insert(schema.Name());
  }
  return names;
}

std::set<std::string> attribute_names(std::string_view domain, std::string_view name) {
  std::set<std::string> names;
  for (const onnx::OpSchema* schema = newest_schema(domain, name); schema;
       schema = find_schema(domain, name, schema->since_version() - 1)) {
    for (const auto& attribute : schema->attributes()) names.insert(attribute.first);
  }
  return names;
}

std::optional<Attribute> default_attribute(const Node& node, const std::string& name) {
  const onnx::OpSchema* schema = schema_of_node(node);
  if (!schema || !schema->attributes().contains(name)) return std::nullopt;
  Attribute attribute{name, schema_default(schema->attributes().at(name).default_value)};
  if (attribute.as<std::monostate>()) attribute.value = documented_default(node, name);
  return attribute.as<std::monostate>() ? std::nullopt : std::optional(attribute);
}

}  // namespace onnx_rewrite
