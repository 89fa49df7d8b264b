#include <algorithm>
#include <iterator>
#include <limits>

#include "io/probes/edits.h"

namespace onnx_rewrite {
namespace {

constexpr int64_t kFirstWithWhere = 9;  // And with Scan in today's form.

using Gauges = std::vector<std::pair<ProbedModel::Gauge, std::string>>;

class GaugeWriter {
 public:
  GaugeWriter(const ProbePlan& plan, NodeWriter& writer) : plan_(plan), writer_(writer) {}

  Gauges add_to(const Graph& graph, onnx::GraphProto& proto) {
    Gauges gauges;
    if (plan_.marks_branches && graph.owner() && graph.owner()->is("If"))
      gauges.push_back({{.branch = &graph}, writer_.constant(1, proto)});
    int index = 0;
    for (const Node& node : graph.nodes()) {
      onnx::NodeProto& exported = *proto.mutable_node(index++);
      if (node.is_one_of({"If", "Loop"}) || (node.is("Scan") && graph.opset() >= kFirstWithWhere))
        std::ranges::move(carry_out(node, exported, proto), std::back_inserter(gauges));
    }
    for_each_value(graph, [&](const Value& value) {
      if (plan_.has_peak && plan_.has_peak(value))
        gauges.push_back({{.value = &value}, peak_of(value, proto)});
    });
    return gauges;
  }

 private:
  /// Each gauge inside becomes a further output of the node: one number for an If, and one an iteration else.
  Gauges carry_out(const Node& owner, onnx::NodeProto& exported, onnx::GraphProto& around) {
    Gauges gauges;
    for (onnx::AttributeProto& attribute : *exported.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      for (const auto& [gauge, name] : add_to(subgraph_for(attribute, owner), *attribute.mutable_g())) {
        pass_on(name, attribute, exported);
        exported.add_output(writer_.new_name());
        gauges.emplace_back(gauge, largest(*exported.output().rbegin(), around));
      }
    }
    return gauges;
  }

  void pass_on(const std::string& gauge, const onnx::AttributeProto& source, onnx::NodeProto& owner) {
    for (onnx::AttributeProto& attribute : *owner.mutable_attribute()) {
      if (attribute.name().starts_with("scan_output_")) attribute.add_ints(0);
      if (!attribute.has_g()) continue;
      onnx::GraphProto& graph = *attribute.mutable_g();
      onnx::ValueInfoProto& output = *graph.add_output();
      output.set_name(&attribute == &source ? gauge : writer_.constant(0, graph));
      update_type({ElementType::kFloat, std::vector<StatedDim>()}, *output.mutable_type());
    }
  }

  std::string peak_of(const Value& value, onnx::GraphProto& graph) {
    std::string magnitudes = writer_.call("Abs", {std::string(value.name())}, graph);
    if (value.graph().opset() >= kFirstWithWhere) {
      const std::string infinity = writer_.constant(std::numeric_limits<float>::infinity(), graph);
      const std::string is_finite = writer_.call("Less", {magnitudes, infinity}, graph);
      magnitudes = writer_.call("Where", {is_finite, magnitudes, writer_.constant(0, graph)}, graph);
    }
    return largest(magnitudes, graph);
  }

  std::string largest(const std::string& name, onnx::GraphProto& graph) {
    return writer_.call("ReduceMax", {name}, graph, {{"keepdims", int64_t{0}}});
  }

  const ProbePlan& plan_;
  NodeWriter& writer_;
};

}  // namespace

Gauges add_gauges(const Graph& graph, const ProbePlan& plan, NodeWriter& writer, onnx::GraphProto& proto) {
  return GaugeWriter(plan, writer).add_to(graph, proto);
}

}  // namespace onnx_rewrite
