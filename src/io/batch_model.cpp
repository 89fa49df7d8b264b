#include "io/batch_model.h"

#include <absl/container/flat_hash_map.h>
#include <onnx/defs/schema.h>

#include <algorithm>

#include "io/proto/schemas.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

void export_batch_input(const BatchInput& input, const std::string& name, onnx::GraphProto& graph) {
  if (input.embedded) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    export_tensor(*input.embedded, tensor);
    tensor.set_name(name);
    return;
  }
  onnx::ValueInfoProto& entry = *graph.add_input();
  entry.set_name(name);
  onnx::TypeProto& type = *entry.mutable_type();
  update_type({.element = input.type},
              input.is_sequence ? *type.mutable_sequence_type()->mutable_elem_type() : type);
}

/// The oldest opset at which each operator has the version that it has in its graph. The runtime may lack
/// the model's own.
int64_t oldest_equal_opset(std::span<const Node* const> nodes) {
  int64_t oldest = 1;
  for (const Node* node : nodes) {
    const int64_t opset = node->graph().opset();
    const onnx::OpSchema* schema = find_schema("", node->op().name, opset);
    oldest = std::max(oldest, schema ? schema->since_version() : opset);
  }
  return oldest;
}

}  // namespace

BatchModel export_batch(std::span<const Node* const> nodes, std::span<const BatchInput> inputs,
                        ValueList outputs) {
  constexpr int64_t kIrVersion = 7;  // One that every runtime which we can load reads.
  absl::flat_hash_map<const Value*, size_t> numbers;
  const auto name_of = [&](const Value* value) {
    return value ? "v" + std::to_string(numbers.try_emplace(value, numbers.size()).first->second) : "";
  };
  const ArenaModel model;
  model->set_ir_version(kIrVersion);
  model->add_opset_import()->set_version(oldest_equal_opset(nodes));
  onnx::GraphProto& graph = *model->mutable_graph();
  graph.set_name("constants");

  BatchModel batch;
  for (const BatchInput& input : inputs)
    export_batch_input(input, batch.input_names.emplace_back(name_of(input.value)), graph);
  for (const Node* node : nodes) {
    onnx::NodeProto& proto = *graph.add_node();
    proto.set_op_type(node->op().name);
    for (const Value* input : node->inputs()) proto.add_input(name_of(input));
    for (const Value* output : node->outputs()) proto.add_output(name_of(output));
    for (const Attribute& attribute : node->attributes()) export_attribute(attribute, *proto.add_attribute());
  }
  for (const Value* output : outputs)
    graph.add_output()->set_name(batch.output_names.emplace_back(name_of(output)));
  batch.serialized = model->SerializeAsString();
  return batch;
}

}  // namespace onnx_rewrite
