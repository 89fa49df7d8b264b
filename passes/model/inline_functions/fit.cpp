#include "passes/model/inline_functions/fit.h"

#include <algorithm>
#include <set>

#include "analysis/operators/schemas.h"
#include "analysis/walk.h"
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

/// The nodes of the body whose built-in operators mean something else, or may, under the model's imports.
std::vector<const Node*> displaced_nodes(const Function& function, const Opsets& opsets) {
  std::vector<const Node*> displaced;
  for_each_node(*function.body, [&](const Node& node) {
    const Operator& op = node.op();
    const auto outer = opsets.find(op.domain);
    if (op.function || outer == opsets.end() || outer->second == node.graph().opset(op.domain)) return;
    const std::optional<int> version = operator_version(op.domain, op.name, node.graph().opset(op.domain));
    if (!version || version != operator_version(op.domain, op.name, outer->second))
      displaced.push_back(&node);
  });
  return displaced;
}

/// ONNX's converter carries these across a change of their meaning without making up for it.
bool is_converted_wrongly(const Node& node, int64_t target) {
  const int64_t source = node.graph().opset();
  const auto crosses = [&](int64_t opset) { return (source < opset) != (target < opset); };
  if (node.is("PRelu")) return crosses(7);  // Its slope ran along the channels.
  if (node.is("Scan")) return crosses(9);   // It had a batch axis.
  // Opset 11 moved the sampling points by half a pixel.
  if (node.is("Resize") || node.is("Upsample")) return crosses(11);
  // Before opset 13 these work on all the axes from `axis` on, and since then on that one alone.
  const bool is_softmax = node.is("Softmax") || node.is("LogSoftmax");
  if (!node.is("Hardmax") && (!is_softmax || source < target)) return false;
  return crosses(13) && node.attribute_or<int64_t>("axis", is_softmax ? -1 : 1) != -1;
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
  const std::vector<const Node*> displaced = displaced_nodes(function, opsets);
  for (const Node* node : displaced) {
    const Operator& op = node->op();
    const int64_t source = function.body->opset(op.domain);
    const int64_t target = opsets.at(op.domain);
    if (!op.domain.empty()) {
      return decline("opset-conflict", "its function uses {} at version {}, and the model imports version {}",
                     op.qualified_name(), source, target);
    }
    if (!calls.empty() && is_converted_wrongly(*node, target)) {
      return decline("conversion-failed",
                     "ONNX's conversion from opset {} to {} would change what its function's {} computes",
                     source, target, op.name);
    }
  }
  return displaced.empty() ? Fit::kAsItIs : Fit::kAfterConversion;
}

}  // namespace onnx_rewrite
