#include "interface/stale_sizes.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <vector>

#include "analysis/shapes/branches.h"
#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/shapes.h"
#include "analysis/walk.h"

namespace onnx_rewrite {
namespace {

class StaleSizes {
 public:
  explicit StaleSizes(Model& model) : model_(model), shapes_(model, ShapeAnalysis::Trust::kShapesToo) {}

  /// Returns the values whose stated shapes were contradicted.
  std::vector<std::string_view> remove() && {
    for_each_graph(model_, [&](const Graph& graph) {
      if (graph.function()) return;
      for (const Declaration& entry : graph.value_info()) review(graph, entry);
      for (const Declaration& entry : graph.outputs()) {
        // The interface stays as it is stated, unless it misleads a node.
        if (!graph.is_main() || is_measured(*entry.value)) review(graph, entry);
      }
    });
    return std::move(contradicted_);
  }

 private:
  void review(const Graph& graph, const Declaration& entry) {
    if (!entry.value || entry.value->is_removed() || !entry.type || !entry.type->shape) return;
    const Value& value = *entry.value;
    const std::optional<Shape>& known = shapes_.of(value).shape;
    std::vector<StatedDim> shape = *entry.type->shape;
    bool is_contradicted = known && known->size() != shape.size();
    // A branch that contradicts itself may be one that never runs. `find_fragile_branch` guards it.
    if (is_contradicted && !graph.is_main()) return;
    if (is_contradicted) shape.assign(known->size(), {});
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      StatedDim& stated = shape[axis];
      const Dim dim = known ? (*known)[axis] : Dim();
      if (!stated.size || stated.size == dim.number() || (dim.number() && !graph.is_main())) continue;
      const bool is_stale = dim.number() || follows_inputs_freely(dim);
      is_contradicted = is_contradicted || is_stale;
      if (is_stale || is_measured(value)) stated = {};
    }
    if (is_contradicted) contradicted_.push_back(value.name());
    if (shape != *entry.type->shape)
      model_.edit(graph).set_stated_type(entry, {entry.type->element, std::move(shape)});
  }

  /// Whether it is an expression in the inputs' dimensions alone.
  bool follows_inputs_freely(const Dim& dim) {
    if (!input_symbols_) find_input_symbols();
    bool follows = dim.is_known();
    for_each_symbol(dim,
                    [&](const AtomPtr& symbol) { follows &= input_symbols_->contains(symbol->symbol_id); });
    return follows;
  }

  void find_input_symbols() {
    input_symbols_.emplace();
    for (const Declaration& input : model_.graph().inputs()) {
      if (input.value->is_removed()) continue;
      for (const Dim& dim : shapes_.of(*input.value).shape.value_or(Shape()))
        for_each_symbol(dim, [&](const AtomPtr& symbol) { input_symbols_->insert(symbol->symbol_id); });
    }
  }

  /// Whether a Shape or a Size reads the value, or one that is computed from it. A function may hold either.
  bool is_measured(const Value& value) {
    if (!measured_) {
      measured_.emplace();
      for_each_node(model_, [&](const Node& node) {
        if (!node.is_one_of({"Shape", "Size"}) && !node.op().function) return;
        walk_back_from(node.inputs(), [&](const Value& source) { return measured_->insert(&source).second; });
      });
    }
    return measured_->contains(&value);
  }

  Model& model_;
  ShapeAnalysis shapes_;
  std::optional<absl::flat_hash_set<uint64_t>> input_symbols_;
  std::optional<absl::flat_hash_set<const Value*>> measured_;
  std::vector<std::string_view> contradicted_;
};

}  // namespace

std::optional<std::string> remove_stale_sizes(Model& model) {
  const std::vector<std::string_view> stale = StaleSizes(model).remove();
  if (stale.empty()) return std::nullopt;
  return fmt::format(
      "the model states sizes for '{}'{} that do not follow from its inputs. They were removed, since a "
      "runtime "
      "would believe them",
      stale.front(), stale.size() > 1 ? fmt::format(" and {} more values", stale.size() - 1) : "");
}

}  // namespace onnx_rewrite
