#include "io/ir_needs.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "io/proto/messages.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

/// Each list has the first number that came with IR 4, 5, 6 and so on.
int64_t ir_version_by(std::initializer_list<int64_t> firsts, int64_t number) {
  return 3 + (std::ranges::upper_bound(firsts, number) - firsts.begin());
}

class IrNeeds {
 public:
  IrNeed of(onnx::ModelProto& model) && {
    for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
      if (entry.domain() == "ai.onnx.ml")
        need(ir_version_by({2, 2, 2, 3, 3, 4, 5}, entry.version()), "its opset of ai.onnx.ml");
    }
    if (model.training_info_size() > 0) need(7, "its training steps");
    if (model.configuration_size() > 0) need(11, "its device configurations");
    const auto visit_graph = [&](const onnx::GraphProto& graph) { add_graph(graph); };
    for_each_graph_proto(*model.mutable_graph(), visit_graph);
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      add_function(function);
      for_each_graph_proto(*function.mutable_node(), visit_graph);
    }
    return std::move(need_);
  }

 private:
  void need(int64_t version, std::string_view cause) {
    if (version > need_.version) need_ = {version, std::string(cause)};
  }

  void add_element_type(int64_t type) {
    const int64_t version = ir_version_by({16, 17, 17, 17, 17, 17, 21, 23, 24, 25, 27}, type);
    if (version > need_.version)
      need(version, fmt::format("the type {}", type_name(static_cast<ElementType>(type))));
  }

  void add_type(const onnx::TypeProto& type) {
    add_element_type(type.tensor_type().elem_type());
    if (type.has_sparse_tensor_type()) need(8, "a sparse tensor type");
    if (type.has_optional_type()) {
      need(8, "an optional type");
      add_type(type.optional_type().elem_type());
    }
    if (type.has_sequence_type()) add_type(type.sequence_type().elem_type());
    if (type.has_map_type()) add_type(type.map_type().value_type());
  }

  void add_node(const onnx::NodeProto& node) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      add_element_type(attribute.t().data_type());
      add_type(attribute.tp());
      if (attribute.has_sparse_tensor()) need(6, "a sparse tensor");
      const bool names_type = attribute.name() == "to" || attribute.name().ends_with("dtype");
      if (names_type && canonical_domain(node.domain()).empty()) add_element_type(attribute.i());
    }
  }

  void add_graph(const onnx::GraphProto& graph) {
    if (graph.quantization_annotation_size() > 0) need(5, "its quantization annotations");
    if (graph.sparse_initializer_size() > 0) need(6, "a sparse tensor");
    for (const onnx::TensorProto& tensor : graph.initializer()) add_element_type(tensor.data_type());
    for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
      for (const onnx::ValueInfoProto& value : *values) add_type(value.type());
    }
    for (const onnx::NodeProto& node : graph.node()) add_node(node);
  }

  void add_function(const onnx::FunctionProto& function) {
    need(8, "its functions");
    if (function.attribute_proto_size() > 0) need(9, "the defaults of its functions' attributes");
    if (!function.overload().empty()) need(10, "its overloaded functions");
    for (const onnx::NodeProto& node : function.node()) add_node(node);
  }

  IrNeed need_;
};

}  // namespace

int64_t ir_version_of_opset(int64_t opset) {
  return ir_version_by({9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28}, opset);
}

IrNeed least_ir_version(const Model& model) { return IrNeeds().of(*export_skeleton(model).proto); }

}  // namespace onnx_rewrite
