#include "interface/fixed_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fail.h"
#include "interface/input_value.h"
#include "interface/prune.h"
#include "interface/value_names.h"
#include "io/model_notes.h"

namespace onnx_rewrite {
namespace {

void make_constant(Model& model, const Value& input, const TensorPtr& tensor) {
  Graph& graph = model.edit(model.graph());
  if (input.is_stored()) graph.replace_initializer(input, nullptr);
  graph.set_initializer(input, tensor);
  graph.set_stated_type(*input.declaration(), stated_type_of(*tensor));
}

bool has_default(const Declaration& input) { return input.value->is_stored(); }

bool lists_weights_in_subgraphs(const Model& model) {
  return std::ranges::any_of(model.graphs(), [](const Graph& graph) {
    return graph.owner() && std::ranges::any_of(graph.inputs(), has_default);
  });
}

}  // namespace

void fix_inputs(Model& model, std::span<const std::string> texts, InterfaceMap& map, PassReport& report) {
  if (texts.empty()) return;
  const ValueNames values(model);
  std::vector<std::string_view> names;
  for (const Declaration& input : model.graph().inputs()) names.push_back(input.value->name());
  for (const std::string& text : texts) {
    const auto [name, written] = split_after_name(text, names, "--input-value", "input");
    const TensorPtr tensor = read_input_value(written, *values.find(name)->declaration());
    if (!same_content(*map.fixed.try_emplace(name, tensor).first->second, *tensor))
      fail(ErrorKind::kUsage, "--input-value: '{}' is given two values. Leave one out", name);
  }
  for (const auto& [name, tensor] : map.fixed) {
    make_constant(model, *values.find(name), tensor);
    note_edit(
        report, "input", name,
        fmt::format("is now a constant, {}[{}]", type_name(tensor->type), fmt::join(tensor->dims, ",")));
  }
  if (model.lists_initializers_as_inputs()) return;
  std::vector<Declaration> inputs = present_inputs(model);
  std::erase_if(
      inputs, [&](const Declaration& input) { return map.fixed.contains(std::string(input.value->name())); });
  model.edit(model.graph()).set_inputs(std::move(inputs));
}

void freeze_defaults(Model& model, InterfaceMap& map, PassReport& report) {
  std::vector<Declaration> inputs = present_inputs(model);
  if (std::ranges::none_of(inputs, has_default)) return;
  if (model.lists_initializers_as_inputs()) {
    // They are constants already, and the newer version would make those of subgraphs inputs.
    if (lists_weights_in_subgraphs(model)) return;
    allow_unlisted_initializers(model);
    note_edit(report, "graph", "main", "is now at IR version 4, the first whose weights need not be inputs");
  }
  for (const Declaration& input : inputs) {
    if (has_default(input)) map.fixed.try_emplace(std::string(input.value->name()));
  }
  const size_t count = std::erase_if(inputs, has_default);
  model.edit(model.graph()).set_inputs(std::move(inputs));
  note_edit(report, "graph", "main", fmt::format("has constants in place of {} of its inputs", count));
}

}  // namespace onnx_rewrite
