#include "io/proto/skeleton.h"

#include <absl/functional/overload.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

using Declarations = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

/// Shape inference reads Split's sizes however many they are, and fails on external ones.
/// Which of a function's integer lists end up there is not traced: all of them stay inline.
bool is_read_by_inference(const Value& value, const Tensor& tensor) {
  if (!is_integer(tensor.type) || tensor.dims.size() > 1) return false;
  return value.graph().function() || std::ranges::any_of(value.uses(), [](const Use& use) {
           if (!use.node) return false;
           const bool takes_sizes = use.node->is("Split") || use.node->is("SplitToSequence");
           return (takes_sizes && use.index == 1) || use.node->op().function;
         });
}

bool may_detach(const Tensor& tensor, const Value* holder) {
  if (!holder || !tensor.bytes || tensor.bytes->size() <= kSmallTensorBytes) return false;
  // onnx.load does not look for external data among initializers inside functions.
  if (holder->graph().function() && holder->initializer()) return false;
  return !is_read_by_inference(*holder, tensor);
}

void export_header(const Tensor& tensor, onnx::TensorProto& proto) {
  if (!tensor.origin.encoded.empty()) {
    merge(tensor.origin.encoded, proto);
    return;
  }
  proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
  proto.set_data_type(static_cast<int32_t>(tensor.type));
  for (const std::string& text : tensor.strings) proto.add_string_data(text);
}

void export_numbers(const Tensor& tensor, onnx::TensorProto& proto) {
  const TensorOrigin& origin = tensor.origin;
  if (origin.payload) {
    merge(delimited_header(origin.payload_field, origin.payload->size()) + origin.payload->read_all(), proto);
  } else if (tensor.bytes && origin.encoded.empty()) {
    proto.set_raw_data(tensor.bytes->read_all());
  }
}

void export_whole(const Tensor& tensor, onnx::TensorProto& proto) {
  export_header(tensor, proto);
  export_numbers(tensor, proto);
}

void export_sparse(const SparseTensor& sparse, onnx::SparseTensorProto& proto) {
  merge(sparse.encoded, proto);
  export_whole(*sparse.values, *proto.mutable_values());
  if (sparse.indices) export_whole(*sparse.indices, *proto.mutable_indices());
}

void export_declarations(const auto& declarations, Declarations& protos) {
  for (const Declaration& declaration : declarations) {
    if (declaration.value && declaration.value->is_removed()) continue;
    onnx::ValueInfoProto& proto = *protos.Add();
    merge(declaration.encoded, proto);
    if (declaration.value) proto.set_name(declaration.value->name());
    if (declaration.type) update_type(*declaration.type, *proto.mutable_type());
  }
}

/// For an attribute that a rewrite made. Tensors and graphs are added by the caller.
void export_plain(const Attribute& attribute, onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  const auto list = [](auto* field, const auto& values, Proto::AttributeType type) {
    field->Assign(values.begin(), values.end());
    return type;
  };
  proto.set_name(attribute.name);
  proto.set_type(std::visit(
      absl::Overload{
          [&](const AttributeReference& reference) {
            proto.set_ref_attr_name(reference.name);
            return static_cast<Proto::AttributeType>(reference.type);
          },
          [&](int64_t value) {
            proto.set_i(value);
            return Proto::INT;
          },
          [&](float value) {
            proto.set_f(value);
            return Proto::FLOAT;
          },
          [&](const std::string& value) {
            proto.set_s(value);
            return Proto::STRING;
          },
          [&](const std::vector<int64_t>& values) { return list(proto.mutable_ints(), values, Proto::INTS); },
          [&](const std::vector<float>& values) {
            return list(proto.mutable_floats(), values, Proto::FLOATS);
          },
          [&](const std::vector<std::string>& values) {
            return list(proto.mutable_strings(), values, Proto::STRINGS);
          },
          [](const TensorPtr&) { return Proto::TENSOR; },
          [](const SparseTensorPtr&) { return Proto::SPARSE_TENSOR; },
          [](const Graph*) { return Proto::GRAPH; },
          [](const std::vector<TensorPtr>&) { return Proto::TENSORS; },
          [](const std::vector<SparseTensorPtr>&) { return Proto::SPARSE_TENSORS; },
          [](const std::vector<const Graph*>&) { return Proto::GRAPHS; },
          [](std::monostate) { return Proto::UNDEFINED; },
      },
      attribute.value));
}

class Exporter {
 public:
  explicit Exporter(std::vector<DetachedTensor>& detached) : detached_(detached) {}

  void export_graph(const Graph& graph, onnx::GraphProto& proto) {
    merge(graph.extras(), proto);
    for (const Node& node : graph.nodes()) export_node(node, *proto.add_node());
    for (const Value* value : graph.initializers()) {
      if (!value->is_removed()) export_initializer(*value, proto);
    }
    export_declarations(graph.inputs(), *proto.mutable_input());
    export_declarations(graph.outputs(), *proto.mutable_output());
    export_declarations(graph.value_info(), *proto.mutable_value_info());
  }

  void export_graph(const GraphPart& part, onnx::GraphProto& proto) {
    proto.set_name("part");
    for (const Node* node : part.nodes) export_node(*node, *proto.add_node());
    for (const Value* value : part.initializers) export_initializer(*value, proto);
    export_declarations(part.inputs, *proto.mutable_input());
    export_declarations(part.outputs, *proto.mutable_output());
    export_declarations(part.value_info, *proto.mutable_value_info());
  }

  void export_function(const Function& function, onnx::FunctionProto& proto) {
    merge(function.extras, proto);
    const Graph& body = *function.body;
    for (const Declaration& input : body.inputs()) proto.add_input(input.value->name());
    for (const Declaration& output : body.outputs()) proto.add_output(output.value->name());
    for (const Node& node : body.nodes()) export_node(node, *proto.add_node());
    for (const Attribute& value : function.defaults)
      export_attribute(value, nullptr, *proto.add_attribute_proto());
    export_declarations(body.value_info(), *proto.mutable_value_info());
  }

  void export_attribute(const Attribute& attribute, const Value* holder, onnx::AttributeProto& proto) {
    if (attribute.encoded.empty()) export_plain(attribute, proto);
    merge(attribute.encoded, proto);
    std::visit(
        absl::Overload{
            [&](const TensorPtr& tensor) {
              export_header(*tensor, *proto.mutable_t());
              attach_numbers(tensor, holder, *proto.mutable_t());
            },
            [&](const SparseTensorPtr& sparse) { export_sparse(*sparse, *proto.mutable_sparse_tensor()); },
            [&](const Graph* graph) { export_graph(*graph, *proto.mutable_g()); },
            [&](const std::vector<TensorPtr>& tensors) {
              for (const auto& tensor : tensors) export_whole(*tensor, *proto.add_tensors());
            },
            [&](const std::vector<SparseTensorPtr>& tensors) {
              for (const auto& sparse : tensors) export_sparse(*sparse, *proto.add_sparse_tensors());
            },
            [&](const std::vector<const Graph*>& graphs) {
              for (const Graph* graph : graphs) export_graph(*graph, *proto.add_graphs());
            },
            [](const auto&) {},
        },
        attribute.value);
  }

 private:
  void export_initializer(const Value& value, onnx::GraphProto& graph) {
    if (const SparseTensor* sparse = value.sparse_initializer()) {
      onnx::SparseTensorProto& proto = *graph.add_sparse_initializer();
      export_sparse(*sparse, proto);
      proto.mutable_values()->set_name(value.name());
      return;
    }
    onnx::TensorProto& proto = *graph.add_initializer();
    export_header(*value.initializer(), proto);
    proto.set_name(value.name());
    attach_numbers(value.initializer(), &value, proto);
  }

  void attach_numbers(const TensorPtr& tensor, const Value* holder, onnx::TensorProto& proto) {
    if (!may_detach(*tensor, holder)) {
      export_numbers(*tensor, proto);
      return;
    }
    const std::string location = "#" + std::to_string(detached_.size());
    detached_.push_back({tensor, proto.SerializeAsString()});
    proto.clear_external_data();
    proto.clear_raw_data();
    set_external_data(proto, "location", location);
  }

  void export_node(const Node& node, onnx::NodeProto& proto) {
    const auto name_of = [](const Value* value) { return value ? value->name() : std::string_view(""); };
    merge(node.extras(), proto);
    for (const Value* input : node.inputs()) proto.add_input(name_of(input));
    for (const Value* output : node.outputs()) proto.add_output(name_of(output));
    if (!node.name().empty()) proto.set_name(node.name());
    const Operator& op = node.op();
    proto.set_op_type(op.name);
    if (canonical_domain(proto.domain()) != op.domain) proto.set_domain(op.domain);
    if (proto.overload() != op.overload) proto.set_overload(op.overload);
    // Other operators' tensor attributes stay inline: few runtimes would look for them in a file.
    const Value* holder = node.is("Constant") ? node.output(0) : nullptr;
    for (const Attribute& attribute : node.attributes())
      export_attribute(attribute, holder, *proto.add_attribute());
  }

  std::vector<DetachedTensor>& detached_;
};

Skeleton export_with_main_graph(const Model& model, const auto& graph) {
  Skeleton skeleton;
  Exporter exporter(skeleton.detached);
  merge(model.extras(), *skeleton.proto);
  exporter.export_graph(graph, *skeleton.proto->mutable_graph());
  for (const Function& function : model.functions())
    exporter.export_function(function, *skeleton.proto->add_functions());
  return skeleton;
}

}  // namespace

Skeleton export_skeleton(const Model& model) { return export_with_main_graph(model, model.graph()); }

Skeleton export_skeleton(const Model& model, const GraphPart& part) {
  return export_with_main_graph(model, part);
}

void export_tensor(const Tensor& tensor, onnx::TensorProto& proto) { export_whole(tensor, proto); }

void export_attribute(const Attribute& attribute, onnx::AttributeProto& proto) {
  std::vector<DetachedTensor> none;
  Exporter(none).export_attribute(attribute, nullptr, proto);
}

std::optional<size_t> detached_index(const onnx::TensorProto& proto) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL || proto.external_data_size() != 1)
    return std::nullopt;
  const std::string_view location = proto.external_data(0).value();
  size_t index = 0;
  const bool is_stand_in = location.starts_with('#') && absl::SimpleAtoi(location.substr(1), &index);
  return is_stand_in ? std::optional(index) : std::nullopt;
}

void set_external_data(onnx::TensorProto& proto, const std::string& key, const std::string& value) {
  proto.set_data_location(onnx::TensorProto::EXTERNAL);
  onnx::StringStringEntryProto& entry = *proto.add_external_data();
  entry.set_key(key);
  entry.set_value(value);
}

}  // namespace onnx_rewrite
