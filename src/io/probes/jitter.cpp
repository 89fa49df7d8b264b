#include <map>

#include "io/probes/edits.h"

namespace onnx_rewrite {
namespace {

class JitterWriter {
 public:
  JitterWriter(const ProbePlan& plan, NodeWriter& writer) : plan_(plan), writer_(writer) {}

  void add_to(const Graph& graph, onnx::GraphProto& proto) {
    NodeProtos nodes;
    nodes.Swap(proto.mutable_node());
    Operands operands;
    auto exported = nodes.begin();
    for (const Node& node : graph.nodes()) copy_node(node, *exported++, operands, proto);
    proto.mutable_node()->Add(exported, nodes.end());
  }

 private:
  /// The readers in one graph see the same factors.
  using Operands = std::map<const Value*, std::string>;

  void copy_node(const Node& node, onnx::NodeProto& exported, Operands& operands, onnx::GraphProto& graph) {
    for (onnx::AttributeProto& attribute : *exported.mutable_attribute()) {
      if (attribute.has_g()) add_to(subgraph_for(attribute, node), *attribute.mutable_g());
    }
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      const auto jitter = node.input(i) ? plan_.operand_jitter(node, *node.input(i)) : std::nullopt;
      if (!jitter) continue;
      std::string& name = operands[node.input(i)];
      if (name.empty()) name = jittered(exported.input(i), *jitter, graph);
      exported.set_input(i, name);
    }
    const auto jitter = node.output(0) ? plan_.result_jitter(*node.output(0)) : std::nullopt;
    if (jitter) exported.set_output(0, writer_.new_name());
    *graph.add_node() = exported;
    if (!jitter) return;
    jittered(exported.output(0), *jitter, graph);
    graph.mutable_node()->rbegin()->set_output(0, std::string(node.output(0)->name()));
  }

  std::string jittered(std::string name, const ProbePlan::Jitter& jitter, onnx::GraphProto& graph) {
    const auto cast = [&](const std::string& data, ElementType type) {
      return writer_.call("Cast", {data}, graph, {{"to", static_cast<int64_t>(type)}});
    };
    const bool is_narrow = bit_width(jitter.type) < bit_width(ElementType::kFloat);
    if (is_narrow) name = cast(name, ElementType::kFloat);
    const auto amplitude = static_cast<float>(jitter.amplitude);
    const int pair = plan_.jitter_sample / 2;
    const std::string exponents = writer_.call(
        "RandomUniformLike", {name}, graph,
        {{"low", -amplitude}, {"high", amplitude}, {"seed", static_cast<float>((++count_ * 8) + pair)}});
    name = writer_.call(plan_.jitter_sample % 2 == 0 ? "Mul" : "Div",
                        {name, writer_.call("Exp", {exponents}, graph)}, graph);
    return is_narrow ? cast(name, jitter.type) : name;
  }

  const ProbePlan& plan_;
  NodeWriter& writer_;
  int count_ = 0;
};

}  // namespace

void add_jitter(const Graph& graph, const ProbePlan& plan, NodeWriter& writer, onnx::GraphProto& proto) {
  JitterWriter(plan, writer).add_to(graph, proto);
}

}  // namespace onnx_rewrite
