#include "rewrite/pins.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/branches.h"
#include "analysis/constants.h"
#include "analysis/shapes.h"
#include "fail.h"
#include "io/text_view.h"
#include "rewrite/restate.h"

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
  const auto fits = [](const StatedDim& stated, int64_t size) { return stated.size.value_or(size) == size; };
  return !type.shape || std::ranges::equal(*type.shape, dims, fits);
}

std::vector<const Declaration*> open_inputs(const Graph& graph) {
  std::vector<const Declaration*> inputs;
  for (const Declaration& input : graph.inputs()) {
    if (!constant_of(input.value)) inputs.push_back(&input);
  }
  return inputs;
}

const Declaration& find_input(const Graph& graph, const std::string& name) {
  std::vector<std::string> described;
  for (const Declaration* input : open_inputs(graph)) {
    if (input->value->name() == name) return *input;
    described.push_back(fmt::format("'{}' ({})", input->value->name(), type_text(*input)));
  }
  fail(ErrorKind::kUsage, "--input-shape: the model has no input '{}'. {}{}", name,
       described.empty() ? "It has none at all" : "Its inputs are ", fmt::join(described, ", "));
}

void pin_shape(Graph& graph, const std::string& name, const Dims& dims) {
  const Declaration& input = find_input(graph, name);
  if (!input.type || !allows(*input.type, dims)) {
    fail(ErrorKind::kUsage,
         "--input-shape: '{}' is {}, which cannot be [{}]. Give every dimension, and keep the fixed ones",
         name, type_text(input), fmt::join(dims, ","));
  }
  graph.restate(input, stated_type_of({.type = input.type->element, .dims = dims}));
}

void require_symbols(const Graph& graph, const std::map<std::string, int64_t>& symbols) {
  std::set<std::string> names;
  for (const Declaration* input : open_inputs(graph)) {
    if (!input->type || !input->type->shape) continue;
    for (const StatedDim& dim : *input->type->shape) names.insert(dim.symbol);
  }
  names.erase("");
  for (const auto& [name, size] : symbols) {
    if (names.contains(name)) continue;
    if (names.empty())
      fail(ErrorKind::kUsage, "--dim: no input of the model has a named dimension. Use --input-shape");
    fail(ErrorKind::kUsage, "--dim: no input has a dimension '{}'. The inputs have '{}'", name,
         fmt::join(names, "', '"));
  }
}

void pin_symbols(Graph& graph, const Declaration& entry, const std::map<std::string, int64_t>& symbols) {
  if (!entry.type || !entry.type->shape) return;
  StatedType type = *entry.type;
  for (StatedDim& dim : *type.shape) {
    if (const auto pinned = symbols.find(dim.symbol); pinned != symbols.end()) dim = {.size = pinned->second};
  }
  graph.restate(entry, std::move(type));
}

/// The shapes of all other values follow from the inputs', which is safer than their names.
void pin_symbols_of_foreign_outputs(Model& model, const std::map<std::string, int64_t>& symbols) {
  for_each_graph(model, [&](const Graph& graph) {
    for (const auto* entries : {&graph.outputs(), &graph.value_info()}) {
      for (const Declaration& entry : *entries) {
        const Node* producer = entry.value ? entry.value->producer() : nullptr;
        if (producer && producer->op().is_foreign() && !graph.function())
          pin_symbols(model.edit(graph), entry, symbols);
      }
    }
  });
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

std::vector<PinnedInput> pin_inputs(Model& model, const Pins& pins, bool checks_subgraphs) {
  if (pins.empty()) return {};
  Graph& graph = model.edit(model.graph());
  const std::deque<Declaration> before = graph.inputs();
  ShapeAnalysis unpinned(model);
  const std::map<std::string, int64_t> symbols = without_repeats(pins.symbols);
  require_symbols(graph, symbols);
  for (const auto& [name, dims] : without_repeats(pins.input_shapes)) pin_shape(graph, name, dims);
  for (const Declaration* input : open_inputs(graph)) pin_symbols(graph, *input, symbols);
  pin_symbols_of_foreign_outputs(model, symbols);
  require_defaults_to_fit(graph);
  require_nodes_to_fit(model, unpinned, checks_subgraphs);
  PassReport unreported;
  restate_types(model, Restate::kWhatIsStated, unreported);
  std::vector<PinnedInput> changed;
  for (size_t i = 0; i < before.size(); ++i) {
    const Declaration& input = graph.inputs()[i];
    if (input.type != before[i].type) changed.push_back({std::string(input.value->name()), type_text(input)});
  }
  return changed;
}

}  // namespace onnx_rewrite
