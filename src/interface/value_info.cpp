#include "interface/value_info.h"

#include <unordered_set>
#include <utility>

#include "analysis/shapes/branches.h"
#include "analysis/shapes/rules.h"
#include "analysis/shapes/symbol_names.h"
#include "io/text_view.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {
namespace {

using ValueSet = std::unordered_set<const Value*>;

void add_with_ancestors(ValueList values, ValueSet& found) {
  walk_back_from(values, [&](const Value& value) { return found.insert(&value).second; });
}

/// A branch may be valid only for the inputs that reach it. A runtime that is told enough to see that
/// refuses the whole model, so nothing new is said about the values that lead to such a node.
ValueSet find_withheld(const Model& model, ShapeAnalysis& shapes, PassReport& report) {
  ValueSet withheld;
  for_each_graph(model, [&](const Graph& graph) {
    if (graph.function()) return;
    for (const Node& node : graph.nodes()) {
      const std::optional<std::string> objection = shapes.objection_to(node);
      if (!objection) continue;
      add_with_ancestors(node.inputs(), withheld);
      // Before opset 11 the branches' shapes are merged, so stating one would fail the other as it runs.
      if (node.is("If")) add_with_ancestors(node.outputs(), withheld);
      report.declined.push_back(remark_on(
          node,
          decline("contradiction",
                  "the values that lead to it stay as stated, since it could not run on their shapes: {}",
                  *objection)));
    }
  });
  return withheld;
}

/// The rules for foreign operators cover their first output.
bool is_known_only_to_its_author(const Value& value) {
  const Node* producer = value.producer();
  return producer && producer->op().is_foreign() &&
         (!shape_rules().knows(producer->op()) || producer->output(0) != &value);
}

class ValueInfoWriter {
 public:
  ValueInfoWriter(Model& model, PassReport& report)
      : model_(model),
        report_(report),
        shapes_(model, ShapeAnalysis::Trust::kShapesToo),
        withheld_(find_withheld(model, shapes_, report)),
        names_(model, shapes_) {}

  void update_entries(const Graph& graph) {
    for (const Declaration& entry : graph.outputs()) update(graph, entry);
    for (const Declaration& entry : graph.value_info()) update(graph, entry);
  }

  void add_entries(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      for (const Value* value : node.outputs()) {
        if (value && !value->declaration()) add(*value);
      }
    }
  }

 private:
  StatedType known_type(const Value& value) {
    StatedType type = names_.state(shapes_.of(value));
    runtime_bugs::name_sliced_axes(value, type, shapes_);
    return type;
  }

  void add(const Value& value) {
    if (withheld_.contains(&value)) return;
    StatedType type = known_type(value);
    if (type.element == ElementType::kUndefined) return;
    model_.edit(value.graph()).add_value_info({.value = &value, .type = std::move(type)});
    note(*value.declaration());
  }

  void update(const Graph& graph, const Declaration& entry) {
    if (!entry.value || entry.value->is_removed() || !entry.type || withheld_.contains(entry.value)) return;
    StatedType type = known_type(*entry.value);
    if (type.element == ElementType::kUndefined) type.element = entry.type->element;
    // An interface keeps its names.
    if (entry.value->is_graph_output() || is_known_only_to_its_author(*entry.value))
      type = refined(*entry.type, std::move(type));
    if (type == *entry.type) return;
    model_.edit(graph).set_stated_type(entry, std::move(type));
    note(entry);
  }

  /// Keeps what is stated, except where it is less exact than what is known, or at odds with it.
  StatedType refined(const StatedType& stated, StatedType known) const {
    if (!known.shape) return stated;
    if (stated.element != ElementType::kUndefined) known.element = stated.element;
    if (!stated.shape || stated.shape->size() != known.shape->size()) return known;
    for (size_t axis = 0; axis < known.shape->size(); ++axis) {
      const StatedDim& old = (*stated.shape)[axis];
      StatedDim& dim = (*known.shape)[axis];
      const bool has_own_name = is_symbol_name(old.symbol) && !names_.is_input_symbol(old.symbol);
      if (!dim.size && (dim.symbol.empty() || has_own_name)) dim = old;
    }
    return known;
  }

  void note(const Declaration& entry) {
    const Value& value = *entry.value;
    const std::string detail = fmt::format("'{}' is {}", value.name(), type_text(entry));
    report_.applied.push_back(value.producer() ? remark_on(*value.producer(), {.detail = detail})
                                               : Remark{.node = std::string(value.name()),
                                                        .op = "value",
                                                        .graph = graph_path(value.graph()),
                                                        .detail = detail});
  }

  Model& model_;
  PassReport& report_;
  ShapeAnalysis shapes_;
  ValueSet withheld_;
  SymbolNames names_;
};

}  // namespace

void update_value_info(Model& model, ValueInfoScope scope, PassReport& report) {
  ValueInfoWriter writer(model, report);
  for_each_graph(model, [&](const Graph& graph) {
    if (graph.function()) return;  // Its shapes differ from call to call.
    writer.update_entries(graph);
    if (scope == ValueInfoScope::kEveryValue) writer.add_entries(graph);
  });
}

}  // namespace onnx_rewrite
