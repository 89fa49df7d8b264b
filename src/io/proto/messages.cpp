#include "io/proto/messages.h"

#include <google/protobuf/io/coded_stream.h>

#include <stdexcept>
#include <utility>

#include "fail.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

google::protobuf::ArenaOptions large_blocks() {
  google::protobuf::ArenaOptions options;
  options.max_block_size = size_t{1} << 20;
  return options;
}

StatedDim to_stated_dim(const onnx::TensorShapeProto::Dimension& dim) {
  if (dim.has_dim_value() && dim.dim_value() >= 0) return {.size = dim.dim_value()};
  return {.symbol = dim.dim_param()};
}

void update_dim(const StatedDim& stated, onnx::TensorShapeProto::Dimension& dim) {
  if (stated == to_stated_dim(dim)) return;
  dim.clear_value();
  if (stated.size) {
    dim.set_dim_value(*stated.size);
  } else if (!stated.symbol.empty()) {
    dim.set_dim_param(stated.symbol);
  }
}

}  // namespace

void fail_nested_too_deep() {
  fail(ErrorKind::kUnreadableInput,
       "the model nests graphs or types more than {} deep, which runtimes do not load either. Export it "
       "with flatter control flow",
       kMaxGraphDepth);
}

ArenaModel::ArenaModel()
    : arena_(std::make_unique<google::protobuf::Arena>(large_blocks())),
      model_(google::protobuf::Arena::Create<onnx::ModelProto>(arena_.get())) {}

bool try_merge(std::string_view encoded, google::protobuf::MessageLite& message) {
  // Far above what kMaxGraphDepth needs, so that a deeper model gets that error and not "damaged".
  constexpr int kRecursionLimit = 600;
  if (encoded.empty()) return true;
  if (encoded.size() > kProtobufLimit) return false;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(encoded.data()),
                                                static_cast<int>(encoded.size()));
  stream.SetRecursionLimit(kRecursionLimit);
  return message.MergePartialFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

void merge(std::string_view encoded, google::protobuf::MessageLite& message) {
  if (!try_merge(encoded, message)) throw std::logic_error("a stored message does not parse");
}

void for_each_graph_proto(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit) {
  visit(graph);
  for_each_graph_proto(*graph.mutable_node(), visit);
}

void for_each_graph_proto(NodeProtos& nodes, const std::function<void(onnx::GraphProto&)>& visit) {
  for (onnx::NodeProto& node : nodes) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_graph_proto(*attribute.mutable_g(), visit);
      for (onnx::GraphProto& graph : *attribute.mutable_graphs()) for_each_graph_proto(graph, visit);
    }
  }
}

void for_each_node_proto(NodeProtos& nodes, const std::function<void(onnx::NodeProto&)>& visit) {
  for (onnx::NodeProto& node : nodes) {
    visit(node);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_node_proto(*attribute.mutable_g()->mutable_node(), visit);
      for (onnx::GraphProto& graph : *attribute.mutable_graphs())
        for_each_node_proto(*graph.mutable_node(), visit);
    }
  }
}

std::optional<StatedType> to_stated_type(const onnx::TypeProto& type) {
  if (!type.has_tensor_type()) return std::nullopt;
  const onnx::TypeProto::Tensor& tensor = type.tensor_type();
  StatedType stated{.element = static_cast<ElementType>(tensor.elem_type())};
  if (tensor.has_shape()) {
    stated.shape.emplace();
    for (const auto& dim : tensor.shape().dim()) stated.shape->push_back(to_stated_dim(dim));
  }
  return stated;
}

void update_type(const StatedType& stated, onnx::TypeProto& type) {
  onnx::TypeProto::Tensor& tensor = *type.mutable_tensor_type();
  const auto element = static_cast<int32_t>(stated.element);
  if (tensor.elem_type() != element) tensor.set_elem_type(element);
  if (!stated.shape) {
    tensor.clear_shape();
    return;
  }
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  if (std::cmp_not_equal(shape.dim_size(), stated.shape->size())) shape.clear_dim();
  for (int i = 0; std::cmp_less(i, stated.shape->size()); ++i) {
    update_dim((*stated.shape)[i], i < shape.dim_size() ? *shape.mutable_dim(i) : *shape.add_dim());
  }
}

}  // namespace onnx_rewrite
