#include "io/operator_body.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <vector>

#include "io/load/importer.h"
#include "io/proto/messages.h"
#include "io/proto/schemas.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

bool build_for_node(const onnx::OpSchema& schema, int opset, const Node& node,
                    std::span<const StatedType> input_types, onnx::FunctionProto& body) {
  onnx::NodeProto proto;
  for (const Value* input : node.inputs()) proto.add_input(input ? "given" : "");
  for (const Value* output : node.outputs()) proto.add_output(output ? "given" : "");
  for (const Attribute& attribute : node.attributes()) export_attribute(attribute, *proto.add_attribute());
  std::vector<onnx::TypeProto> types(input_types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (input_types[i].element != ElementType::kUndefined) update_type(input_types[i], types[i]);
  }
  try {
    return schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(proto, types), body,
                                                opset);
  } catch (const std::runtime_error&) {  // A builder objects to a malformed node in either way.
    return false;
  } catch (const std::logic_error&) {
    return false;
  }
}

/// A body that is built for one node still lists the optional outputs that the node leaves out.
void define_omitted_outputs(const Node& node, onnx::FunctionProto& body) {
  for (int i = 0; i < body.output_size(); ++i) {
    const auto defines_it = [&](const onnx::NodeProto& each) {
      return std::ranges::count(each.output(), body.output(i)) > 0;
    };
    if (node.output(i) || std::ranges::any_of(body.node(), defines_it)) continue;
    onnx::NodeProto& filler = *body.add_node();
    filler.set_op_type("Identity");
    filler.add_input(body.input(0));
    filler.add_output(body.output(i));
  }
}

}  // namespace

std::unique_ptr<Model> operator_body(const Node& node, std::span<const StatedType> input_types) {
  const onnx::OpSchema* schema = find_schema("", node.op().name, node.graph().opset());
  if (!schema || (!schema->HasFunction() && !schema->HasContextDependentFunction())) return nullptr;
  const std::vector<int> opsets = schema->HasFunction() ? schema->function_opset_versions()
                                                        : schema->context_dependent_function_opset_versions();
  const int opset = std::max(static_cast<int>(node.graph().opset()), std::ranges::min(opsets));

  const ArenaModel holder;
  holder->set_ir_version(onnx::IR_VERSION);
  holder->add_opset_import()->set_version(opset);
  holder->mutable_graph()->set_name("body");
  onnx::FunctionProto& body = *holder->add_functions();
  if (schema->HasFunction()) {
    body = *schema->GetFunction(opset);
  } else if (!build_for_node(*schema, opset, node, input_types, body)) {
    return nullptr;
  }
  define_omitted_outputs(node, body);
  body.set_domain("body");  // Or it would hide the operator itself.
  const Payloads no_payloads;
  DataFiles no_files(nullptr);
  TensorImporter tensors(no_payloads, no_files);
  return import_model(*holder, tensors).model;
}

}  // namespace onnx_rewrite
