#include "io/proto/masking.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string>

#include "io/proto/schemas.h"
#include "ir/runtime_operators.h"

namespace onnx_rewrite {
namespace {

using OpsetImports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;
using NameSet = absl::flat_hash_set<std::string>;

constexpr std::string_view kOpaqueDomain = "onnx-rewrite.opaque";

template <typename Proto>
void respell_domain(Proto& proto) {
  if (proto.domain() != canonical_domain(proto.domain())) proto.set_domain("");
}

bool is_unknown_to_onnx(const onnx::NodeProto& node, const Opsets& opsets) {
  const auto opset = opsets.find(node.domain());
  if (opset == opsets.end()) return false;
  if (is_newer_than_onnx(node.domain(), opset->second)) return true;
  if (!node.domain().empty() || find_schema("", node.op_type(), opset->second)) return false;
  return is_runtime_operator("", node.op_type()) || !version_nearest("", node.op_type(), opset->second);
}

/// Masks a graph or a function, with all that is nested in it. Calls of `functions` stay in sight.
void mask_scope(NodeProtos& nodes, OpsetImports& imports, const NameSet& functions) {
  Opsets opsets;
  for (onnx::OperatorSetIdProto& entry : imports) {
    respell_domain(entry);
    opsets[entry.domain()] = entry.version();
  }
  bool has_opaque_nodes = false;
  for_each_node_proto(nodes, [&](onnx::NodeProto& node) {
    respell_domain(node);
    if (!is_unknown_to_onnx(node, opsets) || functions.contains(node.domain() + ':' + node.op_type())) return;
    node.set_domain(kOpaqueDomain);
    has_opaque_nodes = true;
  });
  if (!has_opaque_nodes) return;
  onnx::OperatorSetIdProto& entry = *imports.Add();
  entry.set_domain(kOpaqueDomain);
  entry.set_version(1);
}

void mask_new_type(onnx::TensorProto& tensor) {
  if (onnx::TensorProto::DataType_IsValid(tensor.data_type())) return;
  onnx::TensorProto empty;
  empty.set_name(tensor.name());
  empty.set_data_type(onnx::TensorProto::UINT8);
  empty.add_dims(0);
  tensor = empty;
}

void mask_new_type(onnx::ValueInfoProto& entry) {
  if (onnx::TensorProto::DataType_IsValid(entry.type().tensor_type().elem_type())) return;
  entry.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::UINT8);
}

void mask_new_types(onnx::GraphProto& graph) {
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) mask_new_type(tensor);
  for (auto* entries : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& entry : *entries) mask_new_type(entry);
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) mask_new_type(*attribute.mutable_t());
    }
  }
}

bool lacks_element_type(const onnx::TypeProto& type) {
  return type.has_tensor_type() ? type.tensor_type().elem_type() == onnx::TensorProto::UNDEFINED
                                : type.value_case() == onnx::TypeProto::VALUE_NOT_SET;
}

NameSet typed_names(const onnx::GraphProto& graph) {
  NameSet names;
  for (const auto* entries : {&graph.output(), &graph.value_info()}) {
    for (const onnx::ValueInfoProto& entry : *entries) {
      if (!lacks_element_type(entry.type())) names.insert(entry.name());
    }
  }
  return names;
}

bool may_read_any(const onnx::NodeProto& node, const NameSet& names) {
  if (names.empty()) return false;
  return std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g) ||
         std::ranges::any_of(node.input(), [&](const std::string& name) { return names.contains(name); });
}

}  // namespace

void mask_for_onnx(onnx::ModelProto& proto) {
  NameSet functions;
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    respell_domain(function);
    if (!is_runtime_operator(function.domain(), function.name()))
      functions.insert(function.domain() + ':' + function.name());
  }
  mask_scope(*proto.mutable_graph()->mutable_node(), *proto.mutable_opset_import(), functions);
  for (onnx::FunctionProto& function : *proto.mutable_functions())
    mask_scope(*function.mutable_node(), *function.mutable_opset_import(), functions);
  if (proto.ir_version() <= onnx::IR_VERSION) return;
  proto.set_ir_version(onnx::IR_VERSION);
  for_each_graph_proto(*proto.mutable_graph(), mask_new_types);
}

void fill_in_interface(onnx::GraphProto& graph) {
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
    if (lacks_element_type(output.type()))
      output.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  }
  for (auto* entries : {graph.mutable_input(), graph.mutable_output()}) {
    for (onnx::ValueInfoProto& entry : *entries) {
      if (entry.type().has_tensor_type()) entry.mutable_type()->mutable_tensor_type()->mutable_shape();
    }
  }
}

void drop_masked_nodes(onnx::GraphProto& graph) {
  const NameSet typed = typed_names(graph);
  NameSet untyped;
  NodeProtos& nodes = *graph.mutable_node();
  int kept = 0;
  for (int i = 0; i < nodes.size(); ++i) {
    if (nodes[i].domain() != kOpaqueDomain && !may_read_any(nodes[i], untyped)) {
      nodes.SwapElements(kept++, i);
      continue;
    }
    for (const std::string& name : nodes[i].output()) {
      if (!name.empty() && !typed.contains(name)) untyped.insert(name);
    }
  }
  nodes.DeleteSubrange(kept, nodes.size() - kept);
}

bool is_known_to_need_masking(const Model& model) {
  return model.header().spells_default_domain ||
         std::ranges::any_of(kRuntimeOperatorsInDefaultDomain,
                             [&](std::string_view name) { return model.find_operator("", name); });
}

}  // namespace onnx_rewrite
