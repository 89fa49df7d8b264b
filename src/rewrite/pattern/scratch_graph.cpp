#include "rewrite/pattern/scratch_graph.h"

#include "io/proto/schemas.h"

namespace onnx_rewrite::pattern {

ScratchGraph::ScratchGraph(const Graph& like)
    : model_({.ir_version = newest_ir_version(), .opsets = like.opsets()}),
      graph_(model_.edit(model_.graph())),
      shapes_(model_) {}

const Value& ScratchGraph::add_input(const Facts& facts) {
  const Value& value = graph_.add_value("input");
  shapes_.assume(value, facts);
  return value;
}

const Node& ScratchGraph::add_node(const NewNode& node, ValueList inputs) {
  std::vector<const Value*> outputs(node.outputs.size());
  for (const Value*& output : outputs) output = &graph_.add_value("output");
  const Node& added = graph_.add_node(model_.intern_operator(node.domain, node.op), {}, {}, outputs);
  graph_.connect(added, inputs, node.attributes);
  return added;
}

}  // namespace onnx_rewrite::pattern
