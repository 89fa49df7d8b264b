// The parts of `with_probes`. Each walks the IR and its export side by side.
#pragma once

#include <utility>

#include "io/probes/node_writer.h"
#include "io/probes/probes.h"

namespace onnx_rewrite {

/// Each with the name of its value in `proto`. The new nodes come after the graph's own.
std::vector<std::pair<ProbedModel::Gauge, std::string>> add_gauges(const Graph& graph, const ProbePlan& plan,
                                                                   NodeWriter& writer,
                                                                   onnx::GraphProto& proto);

/// The graph's own nodes have to come first in `proto`. They do not afterwards.
void add_jitter(const Graph& graph, const ProbePlan& plan, NodeWriter& writer, onnx::GraphProto& proto);

/// The IR's graph for one that is an attribute of the node's export.
inline const Graph& subgraph_for(const onnx::AttributeProto& attribute, const Node& owner) {
  return **owner.attribute(attribute.name())->as<const Graph*>();
}

}  // namespace onnx_rewrite
