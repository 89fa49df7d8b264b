#include "interface/resize/extent.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>

#include "analysis/shapes/dim_functions.h"
#include "interface/resize/baked_sizes.h"
#include "interface/resize/lanes.h"
#include "ir/order.h"
#include "ops/slice.h"

namespace onnx_rewrite {
namespace {

/// Infers the graph as it is, and again with a symbol for each size that changes.
class ExtentProof {
 public:
  ExtentProof(const Model& model, std::span<const SizeChange> changes)
      : before_(model), open_(model), changes_(changes) {
    for (const SizeChange& change : changes) {
      const Dim symbol = Dim::symbol().as_size(1);
      by_symbol_[symbol.as_atom()->symbol_id] = &change;
      for (const auto& [input, axis] : change.axes) {
        Facts facts = open_.of(*input);
        (*facts.shape)[axis] = symbol;
        open_.assume(*input, std::move(facts));
      }
    }
  }

  void check(const Node& node) {
    for (const Value* captured : captured_values(node)) {
      if (const SizeChange* change = any_change_of(*captured))
        fail_change(*change, node, cause_by_operator(node, ""));
    }
    std::optional<std::vector<Lane>> lanes;
    std::set<const Lane*> checked;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const SizeChange* change = reads_elements(node, i) ? any_change_of(*node.input(i)) : nullptr;
      if (!change) continue;
      const bool is_first = !lanes;
      if (is_first) lanes = lanes_of(node, before_);
      check_input(node, i, *lanes, checked);
      const auto loses_rank = [&](const Value* output) { return is_read(output) && !open_.rank(*output); };
      if (is_first && std::ranges::any_of(node.outputs(), loses_rank))
        fail_change(*change, node, "has sizes that cannot be inferred");
    }
  }

  /// The change that the axis follows. Null if it keeps its size.
  const SizeChange* change_of(const Value& value, int64_t axis) {
    const Dim dim = open_.dim(value, axis);
    const SizeChange* change = before_.static_dim(value, axis) && !dim.number() ? &changes_.front() : nullptr;
    for_each_symbol(dim, [&](const AtomPtr& symbol) {
      if (by_symbol_.contains(symbol->symbol_id)) change = by_symbol_.at(symbol->symbol_id);
    });
    return change;
  }

 private:
  const SizeChange* any_change_of(const Value& value) {
    for (int64_t axis = 0; axis < before_.rank(value); ++axis) {
      if (const SizeChange* change = change_of(value, axis)) return change;
    }
    return nullptr;
  }

  void check_input(const Node& node, size_t index, const std::vector<Lane>& lanes,
                   std::set<const Lane*>& checked) {
    const Value& input = *node.input(index);
    for (int64_t axis = 0; axis < before_.rank(input); ++axis) {
      const SizeChange* change = change_of(input, axis);
      if (!change) continue;
      const auto lane = std::ranges::find(lanes, axis, [&](const Lane& each) { return each.inputs[index]; });
      if (lane != lanes.end()) {
        if (checked.insert(&*lane).second) check_lane(node, *lane, before_.dim(input, axis), *change);
      } else if ((index > 0 && !node.is("Concat")) || !takes_any_length(node, axis)) {
        fail_change(*change, node, cause_by_operator(node, "has sizes or weights that may depend on it"));
      }
    }
  }

  void check_lane(const Node& node, const Lane& lane, const Dim& length, const SizeChange& change) {
    for (size_t i = 0; i < lane.inputs.size(); ++i) {
      if (lane.inputs[i] == Lane::kNoAxis) continue;
      const Dim other = before_.dim(*node.input(i), lane.inputs[i]);
      if (change_of(*node.input(i), lane.inputs[i]) ? is_same(other, length)
                                                    : lane.broadcasts(i) && other.number() == 1)
        continue;
      fail_change(change, node,
                  fmt::format("pairs that axis with axis {} of '{}', which does not change with it",
                              lane.inputs[i], node.input(i)->name()));
    }
    for (size_t i = 0; i < lane.outputs.size(); ++i) {
      if (is_read(node.output(i)) && !change_of(*node.output(i), lane.outputs[i]))
        fail_change(change, node, "has a fixed size for that axis");
    }
  }

  /// For an axis of the first input that is on no lane.
  bool takes_any_length(const Node& node, int64_t axis) {
    if (!node.output(0)) return false;
    DimEqualities equalities;
    try {
      if (node.is_one_of({"Reshape", "Flatten"}))
        return reshapes_any_length(view_with_facts(node, open_, equalities));
      if (node.is("Slice")) return slices_any_length(view_with_facts(node, open_, equalities), axis);
    } catch (const NotKnown&) {
      return false;
    }
    const bool follows = change_of(*node.output(0), axis) != nullptr;
    if (node.is_one_of({"GRU", "LSTM", "RNN"}))
      return !node.input(4) && axis == node.attribute_or<int64_t>("layout", 0);
    if (shows_old_size(node, axis, before_)) return false;
    if (node.is_one_of({"AveragePool", "LpPool", "MaxPool", "GlobalAveragePool", "GlobalMaxPool"}))
      return axis > 1;
    if (node.is_one_of({"Conv", "ConvInteger", "ConvTranspose", "QLinearConv", "DepthToSpace", "SpaceToDepth",
                        "InstanceNormalization", "GroupNormalization", "LRN"}))
      return axis > 1 && follows;
    if (node.is_one_of({"Resize", "Upsample", "Pad", "Concat", "Softmax", "LogSoftmax"})) return follows;
    // A sum is missing here, since it may be divided by the old count.
    return node.is_one_of({"ReduceMean", "ReduceMax", "ReduceMin"});
  }

  /// `x[1::2]` does, while the start of `x[16:]` may be half of the size.
  static bool slices_any_length(const NodeView& slice, int64_t axis) {
    const std::vector<size_t> axes = slice.axes(3, slice.shape(0).size());
    const size_t i = std::ranges::find(axes, axis) - axes.begin();
    const auto starts = slice.list("starts", 1);
    const auto ends = slice.list("ends", 2);
    require(starts && ends && i < starts->size() && i < ends->size());
    const std::vector<Dim> steps = slice.list("steps", 4).value_or(std::vector<Dim>(starts->size(), 1));
    require(i < steps.size());
    const std::optional<int64_t> start = (*starts)[i].number();
    return start >= 0 && start < steps[i].number() && (*ends)[i].number() >= kLargeIndex;
  }

  /// Each changing axis has to stay whole, and off the first axis, which is the batch.
  bool reshapes_any_length(const NodeView& reshape) {
    const Value& output = *reshape.node().output(0);
    require(open_.rank(output) > 0 && !change_of(output, 0));
    const Shape& from = reshape.shape(0);
    const Shape& to = *open_.of(output).shape;
    if (!is_same(product_of(from), product_of(to))) return false;
    const auto changes = [&](const Value& value) {
      return [this, &value](int64_t axis) { return change_of(value, axis) != nullptr; };
    };
    const auto [front, back] = fixed_ends(from, changes(*reshape.node().input(0)));
    const auto [new_front, new_back] = fixed_ends(to, changes(output));
    return exact_quotient(front, new_front) && exact_quotient(back, new_back);
  }

  /// The products of the sizes before the first axis that changes, and after the last.
  static std::pair<Dim, Dim> fixed_ends(std::span<const Dim> dims,
                                        const std::function<bool(int64_t)>& changes) {
    int64_t first = 0;
    int64_t end = std::ssize(dims);
    while (first < end && !changes(first)) ++first;
    while (end > first && !changes(end - 1)) --end;
    return {product_of(dims.first(first)), product_of(dims.subspan(end))};
  }

  ShapeAnalysis before_;
  ShapeAnalysis open_;
  std::span<const SizeChange> changes_;
  std::unordered_map<uint64_t, const SizeChange*> by_symbol_;
};

void require_nodes_to_run(const Model& model, std::span<const SizeChange> changes) {
  ShapeAnalysis before(model);
  ShapeAnalysis after(model);
  for (const SizeChange& change : changes) {
    for (const auto& [input, axis] : change.axes) {
      Facts facts = after.of(*input);
      (*facts.shape)[axis] = change.size.size ? Dim(*change.size.size) : Dim::symbol();
      after.assume(*input, std::move(facts));
    }
  }
  for (const Node& node : model.graph().nodes()) {
    if (const std::optional<std::string> objection = after.objection_to(node);
        objection && !before.objection_to(node))
      fail_change(changes.front(), node, fmt::format("could not run at the new sizes: {}", *objection));
  }
}

/// Inference fills them in again, once the inputs are stated.
void forget_changed_dims(Model& model, ExtentProof& proof) {
  Graph& graph = model.edit(model.graph());
  for (const auto* entries : {&graph.outputs(), &graph.value_info()}) {
    for (const Declaration& entry : *entries) {
      if (!entry.value || entry.value->is_removed() || !entry.type || !entry.type->shape) continue;
      StatedType type = *entry.type;
      for (int64_t axis = 0; axis < std::ssize(*type.shape); ++axis) {
        if (proof.change_of(*entry.value, axis)) (*type.shape)[axis] = {};
      }
      graph.set_stated_type(entry, std::move(type));
    }
  }
}

}  // namespace

void change_extents(Model& model, std::span<const SizeChange> changes) {
  ExtentProof proof(model, changes);
  for (const Node& node : model.graph().nodes()) proof.check(node);
  require_nodes_to_run(model, changes);
  forget_changed_dims(model, proof);
  for (const SizeChange& change : changes) {
    for (const auto& [input, axis] : change.axes) state_dims(model, {{input, {axis, change.size}}});
  }
}

}  // namespace onnx_rewrite
