#include "ops/schema_fit.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/operators/schemas.h"
#include "io/proto/messages.h"
#include "io/proto/schemas.h"
#include "io/proto/skeleton.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

using Formal = onnx::OpSchema::FormalParameter;
using BoundTypes = std::map<std::string_view, std::string>;

/// As schemas spell it. Empty if it is not known.
std::string schema_type(const Facts& facts) {
  if (facts.container_type.empty())
    return facts.type == ElementType::kUndefined ? "" : fmt::format("tensor({})", type_name(facts.type));
  onnx::TypeProto type;
  merge(facts.container_type, type);
  try {
    return *onnx::Utils::DataTypeUtils::ToType(type);
  } catch (const std::exception&) {  // The type of its elements is missing.
    return "";
  }
}

std::optional<std::string> find_type_misfit(const Formal& formal, const std::string& type,
                                            BoundTypes& bound) {
  if (type.empty()) return std::nullopt;
  if (std::ranges::none_of(formal.GetTypes(), [&](onnx::DataType each) { return *each == type; }))
    return fmt::format("does not take {} as '{}'", type, formal.GetName());
  if (!formal.GetIsHomogeneous()) return std::nullopt;
  const std::string& first = bound.try_emplace(formal.GetTypeStr(), type).first->second;
  if (first == type) return std::nullopt;
  return fmt::format("does not mix {} with {}", first, type);
}

std::optional<std::string> find_operand_misfit(ValueList values, const std::vector<Formal>& formals,
                                               ShapeAnalysis& shapes, BoundTypes& bound) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Formal& formal = formals[std::min(i, formals.size() - 1)];
    if (!values[i]) {
      if (formal.GetOption() == onnx::OpSchema::Single) return fmt::format("needs '{}'", formal.GetName());
    } else if (auto misfit = find_type_misfit(formal, schema_type(shapes.of(*values[i])), bound)) {
      return misfit;
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_count_misfit(int64_t count, int least, int most, std::string_view what) {
  if (count > most) return fmt::format("has no {} number {}", what, count);
  if (count < least) return fmt::format("needs {} {}{}", least, what, least == 1 ? "" : "s");
  return std::nullopt;
}

bool has_kind(const Attribute& attribute, onnx::AttributeProto::AttributeType kind) {
  if (attribute.as<AttributeReference>() || attribute.as<const Graph*>() || attribute.as<std::monostate>())
    return true;
  onnx::AttributeProto proto;
  export_attribute(attribute, proto);
  return proto.type() == kind;
}

std::optional<std::string> find_attribute_misfit(const Node& node, const onnx::OpSchema& schema) {
  for (const Attribute& attribute : node.attributes()) {
    if (attribute.name.starts_with("__")) continue;  // The checker lets tools keep notes under such names.
    const auto formal = schema.attributes().find(attribute.name);
    if (formal == schema.attributes().end()) return fmt::format("has no attribute '{}'", attribute.name);
    if (!has_kind(attribute, formal->second.type))
      return fmt::format("takes another kind of value for '{}'", attribute.name);
  }
  for (const auto& [name, formal] : schema.attributes()) {
    if (formal.required && !node.attribute(name)) return fmt::format("needs the attribute '{}'", name);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_misfit(const Node& node, ShapeAnalysis& shapes) {
  const Operator& op = node.op();
  const onnx::OpSchema* schema = find_schema(op.domain, op.name, node.graph().opset(op.domain));
  if (!schema || schema->Deprecated()) return "does not exist";
  BoundTypes bound;
  std::optional<std::string> misfit = find_attribute_misfit(node, *schema);
  if (!misfit)
    misfit = find_count_misfit(std::ssize(node.inputs()), schema->min_input(), schema->max_input(), "input");
  if (!misfit)
    misfit =
        find_count_misfit(std::ssize(node.outputs()), schema->min_output(), schema->max_output(), "output");
  if (!misfit) misfit = find_operand_misfit(node.inputs(), schema->inputs(), shapes, bound);
  return misfit ? misfit : find_operand_misfit(node.outputs(), schema->outputs(), shapes, bound);
}

std::optional<std::string> find_schema_fault(const Node& node, ShapeAnalysis& shapes) {
  if (!is_onnx_operator(node.op().domain, node.op().name)) return std::nullopt;
  const std::optional<std::string> misfit = find_misfit(node, shapes);
  return misfit ? "it " + *misfit : shapes.objection_to(node);
}

std::optional<std::string> find_misfit_at_every_opset(std::string_view op,
                                                      std::span<const Attribute> attributes, int64_t inputs,
                                                      bool may_have_more) {
  std::optional<std::string> newest_misfit;
  for (const onnx::OpSchema* schema = newest_schema("", op); schema;
       schema = find_schema("", op, schema->since_version() - 1)) {
    std::optional<std::string> misfit =
        find_count_misfit(inputs, may_have_more ? 0 : schema->min_input(), schema->max_input(), "input");
    for (const Attribute& attribute : attributes) {
      const auto formal = schema->attributes().find(attribute.name);
      if (formal == schema->attributes().end() || has_kind(attribute, formal->second.type)) continue;
      misfit =
          fmt::format("takes a value of the kind {} for '{}'",
                      absl::AsciiStrToLower(onnx::AttributeProto::AttributeType_Name(formal->second.type)),
                      attribute.name);
    }
    if (!misfit) return std::nullopt;
    if (!newest_misfit) newest_misfit = std::move(misfit);
  }
  return newest_misfit;
}

bool has_operator(std::string_view op, int64_t opset) {
  const onnx::OpSchema* schema = find_schema("", op, opset);
  return schema && !schema->Deprecated();
}

bool has_attribute(std::string_view op, int64_t opset, const std::string& name) {
  const onnx::OpSchema* schema = find_schema("", op, opset);
  return schema && schema->attributes().contains(name);
}

bool is_default(const Attribute& attribute, std::string_view op, int64_t opset) {
  if (!has_attribute(op, opset, attribute.name)) return false;
  const onnx::AttributeProto& usual =
      find_schema("", op, opset)->attributes().at(attribute.name).default_value;
  if (const auto* number = attribute.as<int64_t>()) return usual.has_i() && usual.i() == *number;
  if (const auto* real = attribute.as<float>()) return usual.has_f() && usual.f() == *real;
  if (const auto* text = attribute.as<std::string>()) return usual.has_s() && usual.s() == *text;
  const auto* list = attribute.as<std::vector<int64_t>>();
  return list && attribute.name == "dilations" && std::ranges::count(*list, 1) == std::ssize(*list);
}

}  // namespace onnx_rewrite
