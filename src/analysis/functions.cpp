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
    const size_t index = input_index(value);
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

/// Training steps, and graphs that are a function's default attribute, may call a function out of our sight.
bool may_have_hidden_calls(const Model& model) {
  const auto has_opaque_default = [](const Function& function) {
    return std::ranges::any_of(function.defaults, [](const Attribute& attribute) {
      return attribute.as<std::monostate>() || attribute.as<const Graph*>() ||
             attribute.as<std::vector<const Graph*>>();
    });
  };
  return std::ranges::any_of(model.graph().initializers(), &Value::is_trainable) ||
         std::ranges::any_of(model.functions(), has_opaque_default);
}

}  // namespace

bool is_attribute_always_given(const Graph& graph, std::string_view name) {
  return CallerWalk().gives_attribute(graph, name);
}

bool is_always_given(const Value& value) { return CallerWalk().gives_value(value); }

std::set<const Function*> uncalled_functions(const Model& model) {
  std::set<const Function*> uncalled;
  if (model.functions().empty() || may_have_hidden_calls(model)) return uncalled;
  for (const Function& function : model.functions()) uncalled.insert(&function);
  std::vector<const Graph*> pending{&model.graph()};
  const auto note_call = [&](const Node& node) {
    const Function* callee = node.op().function;
    if (uncalled.erase(callee) > 0) pending.push_back(callee->body);
  };
  while (!pending.empty()) {
    const Graph* graph = pending.back();
    pending.pop_back();
    for_each_node(*graph, note_call);
  }
  return uncalled;
}

}  // namespace onnx_rewrite
