#include "analysis/shapes/symbol_names.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/shapes/dim_functions.h"
#include "ir/model.h"

namespace onnx_rewrite {

SymbolNames::SymbolNames(const Model& model, ShapeAnalysis& shapes) {
  std::vector<Dim> input_dims;
  for (const Declaration& input : model.graph().inputs()) {
    if (input.value->is_removed()) continue;
    const Shape shape = shapes.of(*input.value).shape.value_or(Shape());
    for (const Dim& dim : shape) {
      if (const Atom* symbol = dim.as_atom(); symbol && !symbol->name.empty())
        first_of_name_.try_emplace(symbol->name, dim);
    }
    link_namesakes(shape);
    input_dims.insert(input_dims.end(), shape.begin(), shape.end());
  }
  for (const auto& [a, b] : shapes.dim_equalities()) {
    if (is_same(by_name(a, false), by_name(b, false))) link_namesakes(std::array{a, b});
  }
  for (const Dim& dim : input_dims) {
    if (dim.as_atom() && !by_name(dim, true).is_known()) ambiguous_.insert(dim.as_atom()->name);
  }
}

void SymbolNames::link_namesakes(std::span<const Dim> dims) {
  std::map<std::string, uint64_t> seen;
  for (const Dim& dim : dims) {
    for_each_symbol(dim, [&](const AtomPtr& symbol) {
      if (symbol->name.empty()) return;
      const uint64_t group = group_of(symbol->symbol_id);
      const uint64_t other = group_of(seen.try_emplace(symbol->name, group).first->second);
      if (group != other) linked_to_[std::max(group, other)] = std::min(group, other);
    });
  }
}

uint64_t SymbolNames::group_of(uint64_t symbol) const {
  while (linked_to_.contains(symbol)) symbol = linked_to_.at(symbol);
  return symbol;
}

Dim SymbolNames::by_name(const Dim& dim, bool linked_only) const {
  return substitute(dim, [&](const AtomPtr& symbol) {
    const auto first = first_of_name_.find(symbol->name);
    if (first == first_of_name_.end()) return Dim::of({{.atoms = {symbol}}}, 0);
    return !linked_only || group_of(symbol->symbol_id) == first->second.as_atom()->symbol_id ? first->second
                                                                                             : Dim();
  });
}

StatedDim SymbolNames::state(const Dim& dim) const {
  if (dim.number()) return {.size = dim.number()};
  const Dim named = by_name(dim, true);
  if (named.as_atom() && ambiguous_.contains(named.as_atom()->name)) return {};
  // A number that follows from names alone is not certain.
  if (named.number()) return {};
  std::string text = dim_text(named).value_or("");
  // Exporters write names such as `past + 1`, and nothing makes that input one longer than `past`.
  const bool mimics_a_name = !named.as_atom() && is_input_symbol(text);
  return {.symbol = mimics_a_name ? "" : std::move(text)};
}

StatedType SymbolNames::state(const Facts& facts) const {
  StatedType type{.element = facts.type};
  if (!facts.shape) return type;
  type.shape.emplace();
  for (const Dim& dim : *facts.shape) type.shape->push_back(state(dim));
  return type;
}

bool is_shared_by_inputs(const Model& model, const std::string& name) {
  return std::ranges::count_if(model.graph().inputs(), [&](const Declaration& input) {
           return input.type && input.type->shape &&
                  std::ranges::count(*input.type->shape, name, &StatedDim::symbol) > 0;
         }) > 1;
}

}  // namespace onnx_rewrite
