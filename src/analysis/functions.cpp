#include "analysis/functions.h"

#include <algorithm>
#include <functional>
#include <set>

namespace onnx_rewrite {
namespace {

/// Follows a question up through the callers.
class CallerWalk {
 public:
  bool gives_attribute(const Graph& graph, std::string_view name) {
    const Function* function = graph.function();
    if (!function) return false;
    if (std::ranges::find(function->defaults, name, &Attribute::name) != function->defaults.end())
      return true;
    return holds_for_all_calls(*function, [&](const Node& call) {
      const Attribute* given = call.attribute(name);
      const auto* reference = given ? given->as<AttributeReference>() : nullptr;
      return reference ? gives_attribute(call.graph(), reference->name) : given != nullptr;
    });
  }

  bool gives_value(const Value& value) {
    const Function* function = value.graph().function();
    if (!function || function->body != &value.graph() || !value.is_graph_input()) return true;
    const auto& inputs = function->body->inputs();
    const size_t index = std::ranges::find(inputs, &value, &Declaration::value) - inputs.begin();
    return holds_for_all_calls(
        *function, [&](const Node& call) { return call.input(index) && gives_value(*call.input(index)); });
  }

 private:
  bool holds_for_all_calls(const Function& function, const std::function<bool(const Node&)>& holds) {
    if (!on_the_way_.insert(&function).second) return false;  // Recursion, which ONNX forbids.
    bool all_hold = true;
    for_each_graph(function.body->model(), [&](const Graph& graph) {
      for (const Node& node : graph.nodes())
        all_hold = all_hold && (node.op().function != &function || holds(node));
    });
    on_the_way_.erase(&function);
    return all_hold;
  }

  std::set<const Function*> on_the_way_;
};

}  // namespace

bool is_attribute_always_given(const Graph& graph, std::string_view name) {
  return CallerWalk().gives_attribute(graph, name);
}

bool is_always_given(const Value& value) { return CallerWalk().gives_value(value); }

}  // namespace onnx_rewrite
