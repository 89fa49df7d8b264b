#include "analysis/functions.h"
#include "analysis/walk.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace onnx_rewrite {
namespace {

/// Follows one question up through the callers.
class CallerWalk {
 public:
  bool gives_attribute(const Graph& graph, std::string_view name) {
    const Function* function = graph.function();
    if (!function) return false;
    if (std::ranges::find(function->defaults, name, &Attribute::name) != function->defaults.end())
      return true;
    if (!is_new_question(*function, name)) return true;
    return holds_for_all_calls(*function, [&](const Node& call) {
      const Attribute* given = call.attribute(name);
      const auto* reference = given ? given->as<AttributeReference>() : nullptr;
      return reference ? gives_attribute(call.graph(), reference->name) : given != nullptr;
    });
  }

  bool gives_value(const Value& value) {
    const Function* function = value.graph().function();
    if (!function || function->body != &value.graph() || !value.is_graph_input()) return true;
    if (!is_new_question(*function, value.name())) return true;
    const auto& inputs = function->body->inputs();
    const size_t index = std::ranges::find(inputs, &value, &Declaration::value) - inputs.begin();
    return holds_for_all_calls(
        *function, [&](const Node& call) { return call.input(index) && gives_value(*call.input(index)); });
  }

 private:
  /// One "no" ends the walk, so a question that comes up again needs no second answer. Without this,
  /// functions that each call the next one twice take exponential time.
  bool is_new_question(const Function& function, std::string_view name) {
    return asked_.emplace(&function, name).second;
  }

  static bool holds_for_all_calls(const Function& function, const std::function<bool(const Node&)>& holds) {
    const auto fails = [&](const Node& node) { return node.op().function == &function && !holds(node); };
    return count_nodes_if(function.body->model(), fails) == 0;
  }

  std::set<std::pair<const Function*, std::string_view>> asked_;
};

}  // namespace

bool is_attribute_always_given(const Graph& graph, std::string_view name) {
  return CallerWalk().gives_attribute(graph, name);
}

bool is_always_given(const Value& value) { return CallerWalk().gives_value(value); }

}  // namespace onnx_rewrite
