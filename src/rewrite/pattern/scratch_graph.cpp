#include "rewrite/pattern/scratch_graph.h"

#include <onnx/defs/schema.h>

#include "analysis/schemas.h"
#include "fail.h"
#include "io/proto/schemas.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite::pattern {
namespace {

/// What a C++ rule gets right by construction: required attributes, their types, the number of outputs, and
/// inputs that have to share a type.
std::optional<std::string> find_malformation(const Node& node, const onnx::OpSchema& schema,
                                             ShapeAnalysis& shapes) {
  onnx::NodeProto proto;
  proto.set_op_type(node.op().name);
  for (const Value* input : node.inputs()) proto.add_input(input ? "given" : "");
  for (size_t i = 0; i < node.outputs().size(); ++i) proto.add_output("given");
  for (const Attribute& attribute : node.attributes()) export_attribute(attribute, *proto.add_attribute());
  try {
    schema.Verify(proto);
  } catch (const std::runtime_error& error) {
    return one_line(error.what());
  }
  std::map<std::string_view, ElementType> types;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const auto& formal = schema.inputs()[std::min(i, schema.inputs().size() - 1)];
    const ElementType type = node.input(i) ? shapes.element_type(*node.input(i)) : ElementType::kUndefined;
    if (type == ElementType::kUndefined || !formal.GetIsHomogeneous()) continue;
    const ElementType first = types.try_emplace(formal.GetTypeStr(), type).first->second;
    if (first != type) return fmt::format("it does not take {} with {}", type_name(first), type_name(type));
  }
  return std::nullopt;
}

}  // namespace

ScratchGraph::ScratchGraph(const Graph& like)
    : model_({.ir_version = newest_ir_version(), .opsets = like.opsets()}),
      graph_(model_.edit(model_.graph())),
      shapes_(model_) {}

const Value& ScratchGraph::add_input(const Facts& facts) {
  const Value& value = graph_.add_value("input");
  shapes_.assume(value, facts);
  return value;
}

const Node& ScratchGraph::add_node(const NewNode& node, ValueList inputs) {
  std::vector<const Value*> outputs(node.outputs.size());
  for (const Value*& output : outputs) output = &graph_.add_value("output");
  const Node& added = graph_.add_node(model_.intern_operator(node.domain, node.op), {}, {}, outputs);
  graph_.connect(added, inputs, node.attributes);
  return added;
}

std::optional<std::string> ScratchGraph::find_fault(const Node& node) {
  const Operator& op = node.op();
  const onnx::OpSchema* schema = find_schema(op.domain, op.name, graph_.opset(op.domain));
  if (!schema && !is_onnx_operator(op.domain, op.name)) return std::nullopt;  // A plugin.
  if (std::optional<std::string> fault = find_schema_fault(node, shapes_)) return fault;
  return schema ? find_malformation(node, *schema, shapes_) : std::nullopt;
}

}  // namespace onnx_rewrite::pattern
