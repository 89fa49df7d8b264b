#include "job/replay/without_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

class WeightRemover {
 public:
  WeightRemover(onnx::GraphProto& main, std::vector<DetachedTensor>& detached)
      : main_(main), detached_(detached) {}

  void strip(onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) strip(node);
    std::set<std::string> inputs;
    for (const onnx::ValueInfoProto& input : graph.input()) inputs.insert(input.name());
    auto& nodes = *graph.mutable_node();
    const int old_nodes = nodes.size();
    auto& initializers = *graph.mutable_initializer();
    const auto is_replaced = [&](const onnx::TensorProto& tensor) {
      const bool is_listed = inputs.contains(tensor.name());
      if ((is_listed && &graph != &main_) || !take(tensor)) return false;
      if (is_listed) return true;
      nodes.Add()->add_output(tensor.name());
      read_new_input(*nodes.rbegin(), tensor);
      return true;
    };
    initializers.erase(std::ranges::remove_if(initializers, is_replaced).begin(), initializers.end());
    std::rotate(nodes.pointer_begin(), nodes.pointer_begin() + old_nodes, nodes.pointer_end());
  }

 private:
  void strip(onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) strip(*attribute.mutable_g());
    }
    if (node.op_type() != "Constant" || node.attribute_size() != 1 || !take(node.attribute(0).t())) return;
    read_new_input(node, node.attribute(0).t());
    node.clear_attribute();
  }

  /// Drops the numbers of a large tensor. Small ones stay, since the optimizer reads scales and shapes.
  bool take(const onnx::TensorProto& proto) {
    constexpr uint64_t kMostBytesKept = 16 << 10;
    const std::optional<size_t> index = detached_index(proto);
    if (!index || detached_[*index].tensor->byte_size() <= kMostBytesKept) return false;
    detached_[*index].tensor = make_tensor(ElementType::kUint8, {0}, "");
    return true;
  }

  /// By way of an Identity, since two subgraphs may use one name for different weights.
  void read_new_input(onnx::NodeProto& node, const onnx::TensorProto& tensor) {
    onnx::ValueInfoProto& input = *main_.add_input();
    input.set_name(fmt::format("onnx-rewrite weight {}", main_.input_size()));
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(tensor.data_type());
    for (const int64_t size : tensor.dims()) type.mutable_shape()->add_dim()->set_dim_value(size);
    node.set_op_type("Identity");
    node.add_input(input.name());
  }

  onnx::GraphProto& main_;
  std::vector<DetachedTensor>& detached_;
};

}  // namespace

EncodedModel without_weights(EncodedModel model) {
  onnx::ModelProto proto;
  if (model.detached.empty() || !proto.ParseFromString(model.skeleton->read_all())) return model;
  WeightRemover(*proto.mutable_graph(), model.detached).strip(*proto.mutable_graph());
  model.skeleton = bytes_in_memory(proto.SerializeAsString());
  return model;
}

}  // namespace onnx_rewrite
