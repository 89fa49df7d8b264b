// Versions: 1.24 to 1.32.
// Seen: a float sum adds in an order that depends on the data's address, and a Scan's slice is not aligned.
// Done: an exact patch may not drop the copy between the slice and the sum.
#include <algorithm>

#include "analysis/walk.h"
#include "ir/graph.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// The runtime hands the first input's memory on.
bool shares_memory(std::string_view op) {
  return op == "Identity" || op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze";
}

bool is_in_scan(const Graph* graph) {
  while (graph->owner() && !graph->owner()->is("Scan")) graph = graph->parent();
  return graph->owner() != nullptr;
}

bool lies_in_slice(const Value* value) {
  while (value && value->producer() && shares_memory(value->producer()->op().name))
    value = value->producer()->input(0);
  const Node* scan = value && value->is_graph_input() ? value->graph().owner() : nullptr;
  if (!scan || !scan->is("Scan")) return false;
  const auto from_end = static_cast<int64_t>(value->graph().inputs().size() - input_index(*value));
  return from_end <= scan->attribute_or<int64_t>("num_scan_inputs", INT64_MAX).value_or(INT64_MAX);
}

/// A function or a subgraph may hold anything.
bool may_add_up(const Node& node) {
  const std::string& op = node.op().name;
  return op.starts_with("Reduce") || op.ends_with("Softmax") || op.ends_with("Normalization") ||
         op.starts_with("Global") || op == "Einsum" || !node.op().is_standard() || !node.subgraphs().empty();
}

bool may_be_added_up(const Value& value) {
  std::vector<const Value*> views{&value};
  while (!views.empty()) {
    const Value* view = views.back();
    views.pop_back();
    for (const auto& [reader, index] : view->uses()) {
      if (reader && may_add_up(*reader)) return true;
      if (reader && index == 0 && shares_memory(reader->op().name) && reader->output(0))
        views.push_back(reader->output(0));
    }
  }
  return false;
}

}  // namespace

std::optional<Refusal> find_summed_scan_slice(const Patch& patch, ShapeAnalysis& shapes) {
  if (patch.fidelity != Fidelity::kExact || !is_in_scan(&patch.subject->graph())) return std::nullopt;
  std::vector<Redirect> aliases = patch.redirects;
  for (const NewNode& node : patch.nodes) {
    if (shares_memory(node.op))
      aliases.push_back({node.outputs.front().existing, node.inputs.front().existing});
  }
  for (const auto& [copy, source] : aliases) {
    if (copy && lies_in_slice(source) && !lies_in_slice(copy) && may_be_added_up(*copy) &&
        !is_integer(shapes.element_type(*copy))) {
      return decline("summation-order",
                     "a sum would read a Scan's slice in place of a copy, which can change its last bit");
    }
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::runtime_bugs
