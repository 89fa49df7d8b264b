// Versions: 1.24 to 1.32, even with the optimizer off.
// Seen: once inference sees the parameters of a Slice of opset 10, a sliced axis keeps its name, whatever is
// cut off. The runtime then reuses the input's buffer for the output, and throws.
// Done: the axis is stated under another name. A function can state no shapes, so there the patch that
// reveals the parameters is declined.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/walk.h"
#include "ir/model.h"
#include "rewrite/report.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

bool is_misinferred_slice(const Node& node) {
  if (!node.is("Slice") || node.graph().opset() != 10 || !node.input(0) || !node.output(0)) return false;
  // The model's own outputs share no buffer, and are better left as they are stated.
  return std::ranges::any_of(node.output(0)->uses(),
                             [&](const Use& use) { return use.node || !node.graph().is_main(); });
}

std::vector<size_t> sliced_axes_without_size(const Node& slice, ShapeAnalysis& shapes) {
  const Shape shape = shapes.of(*slice.output(0)).shape.value_or(Shape());
  const auto given = slice.input(3) ? constant_integers(slice.input(3)) : std::nullopt;
  std::vector<size_t> axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const auto is_it = [&](int64_t listed) { return listed == axis || listed + std::ssize(shape) == axis; };
    if (given && std::ranges::none_of(*given, is_it)) continue;
    const Dim before = shapes.dim(*slice.input(0), axis);
    if (!before.number() && !is_same(before, shape[axis])) axes.push_back(axis);
  }
  return axes;
}

bool state_axes_of(const Value& value, Model& model, ShapeAnalysis& shapes) {
  const Declaration* entry = value.declaration();
  StatedType type = entry && entry->type ? *entry->type : StatedType{.element = shapes.element_type(value)};
  if (type.element == ElementType::kUndefined || sliced_axes_without_size(*value.producer(), shapes).empty())
    return false;
  if (!type.shape) type.shape.emplace(*shapes.rank(value));
  name_sliced_axes(value, type, shapes);
  if (entry && entry->type == type) return false;
  Graph& graph = model.edit(value.graph());
  entry ? graph.set_stated_type(*entry, std::move(type))
        : graph.add_value_info({.value = &value, .type = std::move(type)});
  return true;
}

/// Whether inference knows the numbers. `call` binds the inputs of the function that the value is in.
bool is_visible(const Value* value, const Node& call, ShapeAnalysis& shapes) {
  if (value && value->is_graph_input() && !value->graph().owner()) value = call.input(input_index(*value));
  if (!value || constant_of(value)) return true;
  if (!value->producer() || !value->producer()->is("Shape")) return false;
  const std::optional<std::vector<Dim>>& contents = shapes.of(*value).contents;
  return contents && numbers_of(*contents);
}

}  // namespace

void name_sliced_axes(const Value& value, StatedType& type, ShapeAnalysis& shapes) {
  if (!type.shape || !value.producer() || !is_misinferred_slice(*value.producer())) return;
  // Two subgraphs may use one name, and their outputs may meet.
  const std::string place = value.graph().is_main() ? "" : graph_path(value.graph()) + "/";
  for (const size_t axis : sliced_axes_without_size(*value.producer(), shapes)) {
    if (axis < type.shape->size() && (*type.shape)[axis] == StatedDim())
      (*type.shape)[axis].symbol = fmt::format("{}{}_dim{}", place, value.name(), axis);
  }
}

bool state_sliced_axes(Model& model) {
  ShapeAnalysis shapes(model, ShapeAnalysis::Trust::kShapesToo);
  bool changed = false;
  for_each_graph(model, [&](const Graph& graph) {
    if (graph.function() || graph.opset() != 10) return;
    for (const Node& node : graph.nodes())
      changed |= is_misinferred_slice(node) && state_axes_of(*node.output(0), model, shapes);
  });
  return changed;
}

bool feeds_misinferred_slice(const Node& call, ShapeAnalysis& shapes) {
  if (!call.op().function || call.op().function->body->opset() != 10) return false;
  const auto is_known = [&](const Value* value) { return is_visible(value, call, shapes); };
  const auto is_exposed = [&](const Node& node) {
    return is_misinferred_slice(node) && std::ranges::all_of(node.inputs().subspan(1), is_known);
  };
  return count_nodes_if(*call.op().function->body, is_exposed) > 0;
}

}  // namespace onnx_rewrite::runtime_bugs
