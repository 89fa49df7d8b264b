#include "passes/inline_functions/eligibility.h"

#include <algorithm>
#include <set>

#include "analysis/schemas.h"
#include "ir/runtime_operators.h"

namespace onnx_rewrite {
namespace {

bool shadows_built_in(const Function& function) {
  const Operator& op = *function.op;
  const int64_t opset = function.body->model().graph().opset(op.domain);
  return is_runtime_operator(op.domain, op.name) || operator_version(op.domain, op.name, opset);
}

bool has_aliased_outputs(const Graph& body) {
  std::set<const Value*> seen;
  return std::ranges::any_of(body.outputs(), [&](const Declaration& output) {
    return output.value->is_graph_input() || !seen.insert(output.value).second;
  });
}

/// The built-in operators of the body that mean something else, or may, under the model's imports.
std::vector<const Operator*> displaced_operators(const Function& function, const Opsets& opsets) {
  std::vector<const Operator*> displaced;
  for_each_graph(*function.body, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      const Operator& op = node.op();
      const auto outer = opsets.find(op.domain);
      if (op.function || outer == opsets.end() || outer->second == graph.opset(op.domain)) continue;
      const std::optional<int> version = operator_version(op.domain, op.name, graph.opset(op.domain));
      if (!version || version != operator_version(op.domain, op.name, outer->second))
        displaced.push_back(&op);
    }
  });
  return displaced;
}

}  // namespace

OrRefusal<Fit> check_fit(const Function& function, const std::vector<const Node*>& calls,
                         const Opsets& opsets) {
  if (shadows_built_in(function)) {
    return decline(
        "shadows-built-in",
        "ONNX Runtime has an operator of that name, which it may run in place of the function's body");
  }
  if (has_aliased_outputs(*function.body)) {
    return decline("aliased-output", "its function returns one of its inputs, or one value twice");
  }
  const auto is_graph = [](const Attribute& attribute) { return attribute.as<const Graph*>() != nullptr; };
  const auto gives_graph = [](const Node* call) { return !call->subgraphs().empty(); };
  if (std::ranges::any_of(calls, gives_graph) || std::ranges::any_of(function.defaults, is_graph)) {
    return decline("graph-attribute", "its function takes a graph as an attribute");
  }
  const std::vector<const Operator*> displaced = displaced_operators(function, opsets);
  for (const Operator* op : displaced) {
    if (op->domain.empty()) continue;
    return decline("opset-conflict", "its function uses {} at version {}, and the model imports version {}",
                   op->qualified_name(), function.body->opset(op->domain), opsets.at(op->domain));
  }
  return displaced.empty() ? Fit::kAsItIs : Fit::kAfterConversion;
}

}  // namespace onnx_rewrite
