#include "io/probes/probes.h"

#include <algorithm>
#include <map>

#include "io/probes/edits.h"

namespace onnx_rewrite {
namespace {

/// What each replaced value is called as its producer computes it.
using ComputedNames = std::map<std::string, std::string, std::less<>>;

ComputedNames replace_by_inputs(const ProbePlan& plan, NodeWriter& writer, onnx::GraphProto& graph) {
  ComputedNames computed;
  for (const auto& [value, type] : plan.replaced) {
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(std::string(value->name()));
    update_type(type, *input.mutable_type());
    computed[input.name()] = writer.new_name();
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (std::string& output : *node.mutable_output()) {
      if (const auto entry = computed.find(output); entry != computed.end()) output = entry->second;
    }
  }
  const auto is_replaced = [&](const onnx::ValueInfoProto& entry) { return computed.contains(entry.name()); };
  auto& stated = *graph.mutable_value_info();
  stated.erase(std::ranges::remove_if(stated, is_replaced).begin(), stated.end());
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
    if (is_replaced(output)) output.clear_type();
  }
  return computed;
}

}  // namespace

ProbedModel with_probes(const Model& model, const ProbePlan& plan) {
  Skeleton skeleton = export_skeleton(model);
  onnx::GraphProto& graph = *skeleton.proto->mutable_graph();
  NodeWriter writer;
  const auto gauges = add_gauges(model.graph(), plan, writer, graph);
  if (plan.operand_jitter) add_jitter(model.graph(), plan, writer, graph);
  const ComputedNames computed = replace_by_inputs(plan, writer, graph);

  ProbedModel probed;
  const auto probe = [&](const std::string& op, const Value* value) {
    const auto entry = computed.find(value->name());
    probed.outputs.push_back(
        writer.call(op, {entry == computed.end() ? std::string(value->name()) : entry->second}, graph));
  };
  for (const Value* value : plan.contents) probe("Identity", value);
  for (const Value* value : plan.shapes) probe("Shape", value);
  for (const auto& [gauge, name] : gauges) {
    probed.gauges.push_back(gauge);
    probed.outputs.push_back(name);
  }
  for (const std::string& name : probed.outputs) graph.add_output()->set_name(name);
  probed.model = {.skeleton = bytes_in_memory(skeleton.proto->SerializeAsString()),
                  .detached = std::move(skeleton.detached)};
  return probed;
}

}  // namespace onnx_rewrite
