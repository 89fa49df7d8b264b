#include "io/proto/masking.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "ir/runtime_operators.h"

namespace onnx_rewrite {
namespace {

using OpsetImports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

constexpr std::string_view kOpaqueDomain = "onnx-rewrite.opaque";

bool is_unknown_to_onnx(const onnx::NodeProto& node, int64_t opset) {
  return node.domain().empty() && is_runtime_operator("", node.op_type()) &&
         !onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset), "");
}

template <typename Proto>
void respell_domain(Proto& proto) {
  if (proto.domain() != canonical_domain(proto.domain())) proto.set_domain("");
}

/// Masks a graph or a function, with all that is nested in it.
void mask_scope(NodeProtos& top_nodes, OpsetImports& imports) {
  int64_t opset = 1;
  for (onnx::OperatorSetIdProto& entry : imports) {
    respell_domain(entry);
    if (entry.domain().empty()) opset = entry.version();
  }
  bool has_opaque_nodes = false;
  const auto mask_nodes = [&](NodeProtos& nodes) {
    for (onnx::NodeProto& node : nodes) {
      respell_domain(node);
      if (!is_unknown_to_onnx(node, opset)) continue;
      node.set_domain(kOpaqueDomain);
      has_opaque_nodes = true;
    }
  };
  mask_nodes(top_nodes);
  for_each_graph_proto(top_nodes, [&](onnx::GraphProto& graph) { mask_nodes(*graph.mutable_node()); });
  if (has_opaque_nodes) {
    onnx::OperatorSetIdProto& entry = *imports.Add();
    entry.set_domain(kOpaqueDomain);
    entry.set_version(1);
  }
}

}  // namespace

void mask_for_onnx(onnx::ModelProto& proto) {
  mask_scope(*proto.mutable_graph()->mutable_node(), *proto.mutable_opset_import());
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    respell_domain(function);
    mask_scope(*function.mutable_node(), *function.mutable_opset_import());
  }
}

bool may_need_masking(const Model& model) {
  return model.header().spells_default_domain ||
         std::ranges::any_of(kRuntimeOperatorsInDefaultDomain,
                             [&](std::string_view name) { return model.find_operator("", name); });
}

}  // namespace onnx_rewrite
