#include "io/probes/peak_probes.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

constexpr int64_t kFirstWithWhere = 9;  // And with Scan in today's form.

struct Probe {
  const Value* value;
  std::string peak;
};

using Probes = std::vector<Probe>;

void add_float_output(onnx::GraphProto& graph, const std::string& name) {
  onnx::ValueInfoProto& output = *graph.add_output();
  output.set_name(name);
  output.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  output.mutable_type()->mutable_tensor_type()->mutable_shape();
}

/// Walks the IR and its export side by side. New nodes go at the end of a graph.
class Prober {
 public:
  explicit Prober(const std::function<bool(const Value&)>& is_probed) : is_probed_(is_probed) {}

  Probes probe(const Graph& graph, onnx::GraphProto& proto) {
    Probes probes;
    int index = 0;
    for (const Node& node : graph.nodes()) {
      onnx::NodeProto& exported = *proto.mutable_node(index++);
      if (node.is_one_of({"If", "Loop"}) || (node.is("Scan") && graph.opset() >= kFirstWithWhere))
        std::ranges::move(carry_out(node, exported, proto), std::back_inserter(probes));
    }
    for_each_value(graph, [&](const Value& value) {
      if (is_probed_(value)) probes.push_back({&value, peak_of(value, proto)});
    });
    return probes;
  }

 private:
  /// Each peak inside becomes a further output of the node: one number for an If, and one an iteration else.
  Probes carry_out(const Node& owner, onnx::NodeProto& exported, onnx::GraphProto& around) {
    Probes probes;
    for (onnx::AttributeProto& attribute : *exported.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      const Graph& subgraph = **owner.attribute(attribute.name())->as<const Graph*>();
      for (const Probe& inner : probe(subgraph, *attribute.mutable_g())) {
        pass_on(inner.peak, attribute, exported);
        exported.add_output(new_name());
        probes.push_back({inner.value, largest(*exported.output().rbegin(), around)});
      }
    }
    return probes;
  }

  void pass_on(const std::string& peak, const onnx::AttributeProto& source, onnx::NodeProto& owner) {
    for (onnx::AttributeProto& attribute : *owner.mutable_attribute()) {
      if (attribute.name().starts_with("scan_output_")) attribute.add_ints(0);
      if (!attribute.has_g()) continue;
      onnx::GraphProto& graph = *attribute.mutable_g();
      add_float_output(graph, &attribute == &source ? peak : constant(0, graph));
    }
  }

  std::string peak_of(const Value& value, onnx::GraphProto& graph) {
    std::string magnitudes = call("Abs", {std::string(value.name())}, graph);
    if (value.graph().opset() >= kFirstWithWhere) {
      const std::string infinity = constant(std::numeric_limits<float>::infinity(), graph);
      const std::string is_finite = call("Less", {magnitudes, infinity}, graph);
      magnitudes = call("Where", {is_finite, magnitudes, constant(0, graph)}, graph);
    }
    return largest(magnitudes, graph);
  }

  std::string largest(const std::string& name, onnx::GraphProto& graph) {
    return call("ReduceMax", {name}, graph, {{"keepdims", int64_t{0}}});
  }

  std::string constant(float number, onnx::GraphProto& graph) {
    return call("Constant", {}, graph, {{"value", make_float_tensor({}, {&number, 1})}});
  }

  std::string call(const std::string& op, const std::vector<std::string>& inputs, onnx::GraphProto& graph,
                   const std::vector<Attribute>& attributes = {}) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    node.add_output(new_name());
    for (const Attribute& attribute : attributes) export_attribute(attribute, *node.add_attribute());
    return node.output(0);
  }

  std::string new_name() { return fmt::format("onnx-rewrite probe {}", names_++); }

  const std::function<bool(const Value&)>& is_probed_;
  size_t names_ = 0;
};

}  // namespace

ProbedModel with_peak_probes(const Model& model, const std::function<bool(const Value&)>& is_probed) {
  ProbedModel probed{encode_model(model, CheckDepth::kNone)};
  onnx::ModelProto proto;
  if (!proto.ParseFromString(probed.model.skeleton->read_all())) return probed;
  for (const Probe& probe : Prober(is_probed).probe(model.graph(), *proto.mutable_graph())) {
    add_float_output(*proto.mutable_graph(), probe.peak);
    probed.values.push_back(probe.value);
    probed.outputs.push_back(probe.peak);
  }
  probed.model.skeleton = bytes_in_memory(proto.SerializeAsString());
  return probed;
}

}  // namespace onnx_rewrite
