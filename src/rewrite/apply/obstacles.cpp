#include "rewrite/apply/obstacles.h"

#include <algorithm>

#include "analysis/operators/schemas.h"
#include "ir/model.h"
#include "rewrite/apply/redirect.h"

namespace onnx_rewrite {
namespace {

std::optional<Refusal> find_obstacle(const Graph& graph, std::string_view domain, std::string_view name) {
  const Model& model = graph.model();
  if (const Operator* known = model.find_operator(domain, name); known && known->function) {
    return decline("shadowed-operator", "the rewrite needs {}, and the model has a function of that name",
                   name);
  }
  if (domain.empty() && !graph.opsets().empty() && graph.opset() == 0) {
    return decline("missing-opset", "the rewrite needs {}, and the standard operators are not imported",
                   name);
  }
  // ONNX demands that a function's operators have the same form at its opset and at the model's.
  const int64_t inner = graph.opset(domain);
  const int64_t outer = model.graph().opset(domain);
  if (inner == outer || outer == 0) return std::nullopt;
  if (operator_version(domain, name, inner) == operator_version(domain, name, outer)) return std::nullopt;
  return decline("function-opset",
                 "the rewrite needs {}, which differs between the function's opset {} and the model's {}",
                 name, inner, outer);
}

bool has_homeless_constant(const Patch& patch) {
  const Graph& graph = patch.subject->graph();
  const auto is_homeless = [&](const NewValue& value) {
    return value.constant && !home_of_constant(graph, value.constant->type);
  };
  const auto cannot_move = [&](const Value* value) {
    return !value->is_removed() && value->initializer() && !can_hold(graph, value->initializer()->type);
  };
  return std::ranges::any_of(patch.values, is_homeless) ||
         (patch.unwrapped && std::ranges::any_of(patch.unwrapped->initializers(), cannot_move));
}

}  // namespace

bool can_have_initializers(const Graph& graph) {
  return graph.is_main() || (!graph.function() && !graph.model().lists_initializers_as_inputs());
}

bool fits_constant_node(const Graph& graph, ElementType type) {
  constexpr int64_t kFirstWithAllTypes = 9;
  return graph.opset() >= kFirstWithAllTypes || is_floating(type);
}

bool can_hold(const Graph& graph, ElementType type) {
  return can_have_initializers(graph) || fits_constant_node(graph, type);
}

const Graph* home_of_constant(const Graph& graph, ElementType type) {
  if (can_hold(graph, type)) return &graph;
  return graph.function() ? nullptr : &graph.model().graph();
}

std::optional<Refusal> find_obstacle(const Patch& patch) {
  const Graph& graph = patch.subject->graph();
  for (const NewNode& node : patch.nodes) {
    if (auto obstacle = find_obstacle(graph, node.domain, node.op)) return obstacle;
  }
  if (std::ranges::any_of(patch.redirects,
                          [](const Redirect& entry) { return has_fixed_reader(*entry.from); })) {
    if (auto obstacle = find_obstacle(graph, "", "Identity")) return obstacle;
  }
  const bool adds_constants =
      std::ranges::any_of(patch.values, [](const NewValue& value) { return value.constant != nullptr; }) ||
      (patch.unwrapped && !patch.unwrapped->initializers().empty());
  if (!adds_constants || can_have_initializers(graph)) return std::nullopt;
  if (auto obstacle = find_obstacle(graph, "", "Constant")) return obstacle;
  if (!has_homeless_constant(patch)) return std::nullopt;
  return decline("not-storable", "the rewrite needs a Constant node, which at opset {} holds only floats",
                 graph.opset());
}

}  // namespace onnx_rewrite
