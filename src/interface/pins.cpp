#include "interface/pins.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/shapes/branches.h"
#include "analysis/shapes/shapes.h"
#include "fail.h"
#include "interface/dim_expression.h"
#include "interface/rename.h"
#include "interface/resize/resize.h"
#include "interface/value_info.h"
#include "io/text_view.h"

namespace onnx_rewrite {
namespace {

template <typename T>
std::map<std::string, T> without_repeats(const std::vector<std::pair<std::string, T>>& pins) {
  std::map<std::string, T> unique;
  for (const auto& [name, value] : pins) {
    if (unique.try_emplace(name, value).first->second != value) {
      fail(ErrorKind::kUsage, "'{}' is pinned twice, to different sizes. Leave one out", name);
    }
  }
  return unique;
}

bool allows(const StatedType& type, const Dims& dims) {
  const auto fits = [](const StatedDim& stated, int64_t size) {
    return size < 0 || stated.size.value_or(size) == size;
  };
  return !type.shape || std::ranges::equal(*type.shape, dims, fits);
}

[[noreturn]] void fail_input_name(const Graph& graph, std::string_view cause) {
  std::vector<std::string> described;
  for (const Declaration* input : open_inputs(graph))
    described.push_back(fmt::format("'{}' ({})", input->value->name(), type_text(*input)));
  fail(ErrorKind::kUsage, "--input-shape: {}. {}{}", cause,
       described.empty() ? "It has none at all" : "Its inputs are ", fmt::join(described, ", "));
}

const Declaration& find_input(const Graph& graph, const std::string& name) {
  for (const Declaration* input : open_inputs(graph)) {
    if (input->value->name() == name) return *input;
  }
  fail_input_name(graph, fmt::format("the model has no input '{}'", name));
}

std::string_view only_input_to_feed(const Graph& graph) {
  std::vector<const Declaration*> inputs = open_inputs(graph);
  std::erase_if(inputs, [](const Declaration* input) { return input->value->is_stored(); });
  if (inputs.size() == 1) return inputs.front()->value->name();
  fail_input_name(graph, fmt::format("write NAME: before the shape, since the model has {} inputs to feed",
                                     inputs.size()));
}

using Shapes = std::map<std::string, std::vector<StatedDim>>;

Shapes shapes_by_input(const Graph& graph, const Pins& pins) {
  auto shapes = pins.input_shapes;
  for (auto& [name, dims] : shapes) {
    if (name.empty()) name = only_input_to_feed(graph);
    const Declaration& input = find_input(graph, name);
    if (input.type && (!input.type->shape || input.type->shape->size() == dims.size())) continue;
    fail(ErrorKind::kUsage, "--input-shape: '{}' is {}, which cannot be [{}]. Give every dimension", name,
         type_text(input), fmt::join(dims | std::views::transform(stated_text), ","));
  }
  return without_repeats(shapes);
}

/// Other channels in a shape that pins the batch are more often a slip, such as NHWC for NCHW, than a wish.
void require_no_slip(const Declaration& input, const std::vector<StatedDim>& dims) {
  const std::vector<StatedDim>& stated = *input.type->shape;
  if (stated[0].size || !dims[0].size) return;
  fail(ErrorKind::kUsage,
       "--input-shape: '{}' is {}, so its axis 1 is fixed at {}, not {}. If that is to change, write -1 for "
       "the first axis, and pin that with --dim or in a second run",
       input.value->name(), type_text(input), *stated[1].size, *dims[1].size);
}

std::vector<SizeChange> size_changes(const Graph& graph, const Pins& pins) {
  std::vector<SizeChange> changes;
  for (const auto& [name, dims] : shapes_by_input(graph, pins)) {
    const Declaration& input = find_input(graph, name);
    for (size_t axis = 0; input.type->shape && axis < dims.size(); ++axis) {
      const std::optional<int64_t> size = (*input.type->shape)[axis].size;
      if (!size || dims[axis] == StatedDim() || dims[axis].size == size) continue;
      if (axis == 1 && size > 1 && dims[axis].size) require_no_slip(input, dims);
      changes.push_back({*size, dims[axis], {{input.value, axis}}});
    }
  }
  return changes;
}

void pin_shape(Graph& graph, const std::string& name, const std::vector<StatedDim>& dims) {
  const Declaration& input = find_input(graph, name);
  StatedType type = *input.type;
  if (!type.shape) type.shape.emplace(dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].size) (*type.shape)[axis] = dims[axis];
  }
  graph.set_stated_type(input, std::move(type));
}

/// Only these are pinned by name. The shapes of all other values follow from the inputs', which is safer.
template <typename Visit>
void for_each_foreign_output(const Model& model, const Visit& visit) {
  for_each_graph(model, [&](const Graph& graph) {
    for (const auto* entries : {&graph.outputs(), &graph.value_info()}) {
      for (const Declaration& entry : *entries) {
        const Node* producer = entry.value ? entry.value->producer() : nullptr;
        if (producer && producer->op().is_foreign() && !graph.function()) visit(graph, entry);
      }
    }
  });
}

std::set<std::string> dimension_names(const std::vector<const Declaration*>& entries) {
  std::set<std::string> names;
  for (const Declaration* entry : entries) {
    if (!entry->type || !entry->type->shape) continue;
    for (const StatedDim& dim : *entry->type->shape) names.insert(dim.symbol);
  }
  names.erase("");
  return names;
}

/// The rest of the model follows a new name, unless an input still has the old one.
void name_dimensions(Model& model, const Shapes& shapes) {
  Graph& graph = model.edit(model.graph());
  std::map<std::string, std::string> new_names;
  for (const auto& [name, dims] : shapes) {
    const Declaration& input = find_input(graph, name);
    StatedType type = *input.type;
    if (!type.shape) type.shape.emplace(dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].symbol.empty()) continue;
      const StatedDim old = std::exchange((*type.shape)[axis], dims[axis]);
      if (is_symbol_name(old.symbol)) new_names.try_emplace(old.symbol, dims[axis].symbol);
    }
    graph.set_stated_type(input, std::move(type));
  }
  for (const std::string& name : dimension_names(open_inputs(graph))) new_names.erase(name);
  rename_dimensions(model, new_names);
}

/// The names inside those expressions whose every name is pinned. A pin of any other would do nothing.
std::set<std::string> names_in_pinned_expressions(const Model& model, const NamedSizes& symbols) {
  std::vector<const Declaration*> entries = open_inputs(model.graph());
  for_each_foreign_output(model, [&](const Graph&, const Declaration& entry) { entries.push_back(&entry); });
  const auto is_pinned = [&](const std::string& name) { return symbols.contains(name); };
  std::set<std::string> found;
  for (const std::string& text : dimension_names(entries)) {
    std::set<std::string> names = evaluate_dim(text, symbols).names;
    if (!names.contains(text) && std::ranges::all_of(names, is_pinned)) found.merge(names);
  }
  return found;
}

[[noreturn]] void fail_dimension_name(const std::string& name, const std::set<std::string>& of_inputs) {
  if (of_inputs.empty())
    fail(ErrorKind::kUsage, "--dim: no input of the model has a named dimension. Use --input-shape");
  for (const std::string& text : of_inputs) {
    if (!evaluate_dim(text, {}).names.contains(name)) continue;
    fail(ErrorKind::kUsage, "--dim: '{}' is only a part of '{}'. Pin every name in that, or the whole of it",
         name, text);
  }
  fail(ErrorKind::kUsage, "--dim: no input has a dimension '{}'. The inputs have '{}'", name,
       fmt::join(of_inputs, "', '"));
}

void require_symbols(const Model& model, const NamedSizes& symbols) {
  const std::set<std::string> of_inputs = dimension_names(open_inputs(model.graph()));
  const std::set<std::string> in_expressions = names_in_pinned_expressions(model, symbols);
  for (const auto& [name, size] : symbols) {
    if (!of_inputs.contains(name) && !in_expressions.contains(name)) fail_dimension_name(name, of_inputs);
  }
}

void pin_symbols(Graph& graph, const Declaration& entry, const NamedSizes& symbols) {
  if (!entry.type || !entry.type->shape) return;
  StatedType type = *entry.type;
  for (StatedDim& dim : *type.shape) {
    const auto whole = symbols.find(dim.symbol);
    const std::optional<int64_t> size =
        whole != symbols.end() ? whole->second : evaluate_dim(dim.symbol, symbols).size;
    if (size) dim = {.size = size};
  }
  graph.set_stated_type(entry, std::move(type));
}

void require_defaults_to_fit(const Graph& graph) {
  for (const Declaration* input : open_inputs(graph)) {
    const TensorPtr& fallback = input->value->initializer();
    if (!fallback || !input->type || allows(*input->type, fallback->dims)) continue;
    fail(ErrorKind::kUsage,
         "the input '{}' cannot be {}, since its default is [{}]. Pin it to that, or not at all",
         input->value->name(), type_text(*input), fmt::join(fallback->dims, ","));
  }
}

/// False for a branch whose If is known to take the other one.
bool may_run(const Graph& graph, ShapeAnalysis& shapes) {
  const Node* owner = graph.owner();
  if (!owner) return !graph.function();
  const Graph* taken = taken_branch(*owner, shapes);
  return (!taken || taken == &graph) && may_run(owner->graph(), shapes);
}

/// A subgraph counts even if the user never means to reach it: a runtime's optimizer looks at all of them.
void require_nodes_to_fit(const Model& model, ShapeAnalysis& unpinned, bool checks_subgraphs) {
  ShapeAnalysis pinned(model);
  for_each_graph(model, [&](const Graph& graph) {
    if (!graph.is_main() && !(checks_subgraphs && may_run(graph, pinned))) return;
    for (const Node& node : graph.nodes()) {
      const std::optional<std::string> objection = pinned.objection_to(node);
      if (!objection || unpinned.objection_to(node)) continue;
      const std::string advice = graph.is_main()
                                     ? "Pin sizes that the model takes"
                                     : fmt::format(
                                           "It is in {}, and a runtime that sees that would not load the "
                                           "model. Pin other sizes or fewer, or rewrite with --skip-check",
                                           graph_path(graph));
      fail(ErrorKind::kUsage, "the {} node '{}' cannot run on the pinned sizes: {}. {}",
           node.op().qualified_name(), node.label(), *objection, advice);
    }
  });
}

}  // namespace

bool changes_fixed_sizes(const Model& model, const Pins& pins) {
  return !size_changes(model.graph(), pins).empty();
}

void change_fixed_sizes(Model& model, const Pins& pins, InterfaceMap& map, PassReport& report) {
  resize_inputs(model, size_changes(model.graph(), pins), map, report);
}

std::vector<PinnedInput> pin_inputs(Model& model, const Pins& pins, bool checks_subgraphs) {
  if (pins.empty()) return {};
  Graph& graph = model.edit(model.graph());
  PassReport unreported;
  InterfaceMap unused;
  change_fixed_sizes(model, pins, unused, unreported);
  const std::deque<Declaration> before = graph.inputs();
  ShapeAnalysis unpinned(model);
  const NamedSizes symbols = without_repeats(pins.symbols);
  const Shapes shapes = shapes_by_input(graph, pins);
  name_dimensions(model, shapes);
  require_symbols(model, symbols);
  for (const auto& [name, dims] : shapes) pin_shape(graph, name, dims);
  for (const Declaration* input : open_inputs(graph)) pin_symbols(graph, *input, symbols);
  for_each_foreign_output(model, [&](const Graph& owner, const Declaration& entry) {
    pin_symbols(model.edit(owner), entry, symbols);
  });
  require_defaults_to_fit(graph);
  require_nodes_to_fit(model, unpinned, checks_subgraphs);
  update_value_info(model, ValueInfoScope::kWhatIsStated, unreported);
  std::vector<PinnedInput> changed;
  for (size_t i = 0; i < before.size(); ++i) {
    const Declaration& input = graph.inputs()[i];
    if (input.type != before[i].type) changed.push_back({std::string(input.value->name()), type_text(input)});
  }
  return changed;
}

}  // namespace onnx_rewrite
