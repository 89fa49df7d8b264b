#include "passes/convert/opset/ir_version.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "fail.h"
#include "io/ir_needs.h"
#include "io/opset_import.h"
#include "passes/convert/opset/options.h"

namespace onnx_rewrite::opset {
namespace {

/// From IR 4 on, an initializer among the inputs would be a default that callers may replace.
void unlist_constants(Graph& graph) {
  std::vector<Declaration> inputs;
  for (const Declaration& input : graph.inputs()) {
    const Value& value = *input.value;
    if (!value.is_removed() && (!value.initializer() || is_overridable(value))) inputs.push_back(input);
  }
  if (inputs.size() < graph.inputs().size()) graph.set_inputs(std::move(inputs));
}

void list_constants(Graph& graph) {
  for (const Value* value : graph.initializers()) {
    if (value->is_removed()) continue;
    if (!graph.is_main() || value->is_graph_input()) {
      fail(ErrorKind::kUnreadableInput,
           "'{}' cannot go to IR version 3, which has no {}. The nearest that works is 4", value->name(),
           graph.is_main() ? "inputs with a default" : "initializers in subgraphs");
    }
    graph.list_as_input(*value);
  }
}

}  // namespace

void move_ir_version(Model& model, int64_t version) {
  const bool is_listing = version <= kOldestIrVersion;
  if (is_listing != model.lists_initializers_as_inputs()) {
    for_each_graph(model, [&](const Graph& graph) {
      (is_listing ? list_constants : unlist_constants)(model.edit(graph));
    });
  }
  set_ir_version(model, version);
}

void require_ir_version(const Model& model, int64_t version) {
  const IrNeed need = least_ir_version(model);
  const int64_t opset = model.graph().opset();
  const int64_t nearest = std::max(need.version, ir_version_of_opset(opset));
  if (version < need.version) {
    fail(ErrorKind::kUnreadableInput, "IR version {} cannot hold {}. The nearest that works is {}", version,
         need.cause, nearest);
  }
  if (version >= nearest) return;
  int64_t older = opset;
  while (older > kOldestOpset && ir_version_of_opset(older) > version) --older;
  fail(ErrorKind::kUnreadableInput,
       "a runtime that reads only IR version {} does not know opset {}. Pass --opset {}, or --ir-version {}",
       version, opset, older, nearest);
}

int64_t oldest_fitting_ir_version(const Model& model) {
  return std::max(
      {least_ir_version(model).version, ir_version_of_opset(model.graph().opset()), kOldestIrVersion + 1});
}

}  // namespace onnx_rewrite::opset
