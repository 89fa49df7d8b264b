#include "job/interface_flaws.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/shapes/onnx_inference.h"
#include "analysis/shapes/shapes.h"
#include "analysis/shapes/symbol_names.h"
#include "io/text_view.h"
#include "io/value_messages.h"

namespace onnx_rewrite {
namespace {

bool is_incomplete(const Declaration& entry) {
  if (!entry.type) return container_type_of(entry).empty();
  return entry.type->element == ElementType::kUndefined || !entry.type->shape;
}

void complete_output(Graph& graph, const Declaration& output, const Facts& facts, const SymbolNames& names) {
  if (!output.type && !facts.container_type.empty()) {
    graph.set_encoded(output, encoded_with_type(output, facts.container_type));
    return;
  }
  StatedType type = output.type.value_or(StatedType());
  if (type.element == ElementType::kUndefined) type.element = facts.type;
  if (!type.shape) type.shape = names.state(facts).shape;
  if (type.element != ElementType::kUndefined) graph.set_stated_type(output, std::move(type));
}

Flaw flaw_of_output(const Declaration& output) {
  const std::string cause = fmt::format("the output '{}' lacks a type or a shape", output.value->name());
  if (is_incomplete(output)) return {Flaw::Kind::kUnknownRank, cause, "cannot infer that, and leaves it so"};
  return {Flaw::Kind::kIncompleteOutput, cause, fmt::format("states it as {}", type_text(output))};
}

}  // namespace

std::vector<size_t> incomplete_outputs(const Model& model) {
  std::vector<size_t> places;
  for (size_t i = 0; i < model.graph().outputs().size(); ++i) {
    if (is_incomplete(model.graph().outputs()[i])) places.push_back(i);
  }
  return places;
}

void complete_outputs(Model& model) {
  const std::vector<size_t> places = incomplete_outputs(model);
  if (places.empty()) return;
  Graph& graph = model.edit(model.graph());
  ShapeAnalysis shapes(model, ShapeAnalysis::Trust::kShapesToo);
  for (const Declaration& output : graph.outputs()) shapes.of(*output.value);
  const SymbolNames names(model, shapes);
  for (const size_t place : places) {
    const Declaration& output = graph.outputs()[place];
    complete_output(graph, output, shapes.of(*output.value), names);
  }
}

void add_interface_flaws(const Model& model, std::span<const size_t> once_incomplete,
                         std::vector<Flaw>& flaws) {
  for (const Declaration& input : model.graph().inputs()) {
    if (input.value->is_removed() || !input.type || input.type->shape) continue;
    flaws.push_back({Flaw::Kind::kUnknownRank,
                     fmt::format("the input '{}' has no stated rank", input.value->name()),
                     "leaves it so, unless --input-shape gives one"});
  }
  for (const size_t place : once_incomplete) flaws.push_back(flaw_of_output(model.graph().outputs()[place]));
}

LoadedModel load_repaired(const InputFilePtr& file) {
  LoadedModel loaded = load_model(file);
  const std::vector<size_t> incomplete = incomplete_outputs(*loaded.model);
  complete_outputs(*loaded.model);
  add_interface_flaws(*loaded.model, incomplete, loaded.flaws);
  return loaded;
}

}  // namespace onnx_rewrite
