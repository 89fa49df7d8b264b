#include "interface/value_info.h"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analysis/constants.h"
#include "analysis/shapes/branches.h"
#include "analysis/shapes/rules.h"
#include "analysis/shapes/symbol_names.h"
#include "io/text_view.h"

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

  void state_misinferred_slices(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (!is_misinferred_slice(node) || sliced_axes_without_size(node).empty()) continue;
      const Value& output = *node.output(0);
      if (withheld_.contains(&output)) {
        state_only_sliced_axes(output);
      } else {
        output.declaration() ? update(graph, *output.declaration()) : add(output);
      }
    }
  }

 private:
  std::vector<size_t> sliced_axes_without_size(const Node& slice) {
    const Shape shape = shapes_.of(*slice.output(0)).shape.value_or(Shape());
    const auto given = slice.input(3) ? constant_integers(slice.input(3)) : std::nullopt;
    std::vector<size_t> axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const auto is_it = [&](int64_t listed) { return listed == axis || listed + std::ssize(shape) == axis; };
      if (given && std::ranges::none_of(*given, is_it)) continue;
      const Dim before = shapes_.dim(*slice.input(0), axis);
      if (!before.number() && !is_same(before, shape[axis])) axes.push_back(axis);
    }
    return axes;
  }

  void name_sliced_axes(const Value& value, StatedType& type) {
    // Two subgraphs may use one name, and their outputs may meet.
    const std::string place = value.graph().is_main() ? "" : graph_path(value.graph()) + "/";
    for (const size_t axis : sliced_axes_without_size(*value.producer())) {
      if (axis < type.shape->size() && (*type.shape)[axis] == StatedDim())
        (*type.shape)[axis].symbol = fmt::format("{}{}_dim{}", place, value.name(), axis);
    }
  }

  /// A name of its own tells a runtime nothing that it could object to.
  void state_only_sliced_axes(const Value& value) {
    const Declaration* entry = value.declaration();
    StatedType type =
        entry && entry->type ? *entry->type : StatedType{.element = shapes_.element_type(value)};
    if (type.element == ElementType::kUndefined) return;
    if (!type.shape) type.shape.emplace(*shapes_.rank(value));
    name_sliced_axes(value, type);
    Graph& graph = model_.edit(value.graph());
    entry ? graph.set_stated_type(*entry, std::move(type))
          : graph.add_value_info({.value = &value, .type = std::move(type)});
  }

  StatedType known_type(const Value& value) {
    StatedType type = names_.state(shapes_.of(value));
    if (value.producer() && is_misinferred_slice(*value.producer())) name_sliced_axes(value, type);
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

bool is_misinferred_slice(const Node& node) {
  if (!node.is("Slice") || node.graph().opset() != 10 || !node.input(0) || !node.output(0)) return false;
  // The model's own outputs share no buffer, and are better left as they are stated.
  return std::ranges::any_of(node.output(0)->uses(),
                             [&](const Use& use) { return use.node || !node.graph().is_main(); });
}

void state_misinferred_slices(Model& model) {
  PassReport unreported;
  std::optional<ValueInfoWriter> writer;  // It infers the whole model, which few need.
  for_each_graph(model, [&](const Graph& graph) {
    if (graph.function() || std::ranges::none_of(graph.nodes(), is_misinferred_slice)) return;
    if (!writer) writer.emplace(model, unreported);
    writer->state_misinferred_slices(graph);
  });
}

}  // namespace onnx_rewrite
