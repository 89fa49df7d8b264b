#include "interface/resize/batch_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/effects.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

using OperandPlacements = std::vector<std::optional<Placement>>;

class BatchPlanner {
 public:
  BatchPlanner(const Model& model, const SizeChange& change, ShapeAnalysis& shapes)
      : change_(change), shapes_(shapes), at_any_size_(model) {
    for (const auto& [input, axis] : change.axes) {
      open_[input] = {{static_cast<int64_t>(axis)}};
      Facts facts = at_any_size_.of(*input);
      (*facts.shape)[axis] = any_size_;
      at_any_size_.assume(*input, std::move(facts));
      is_behind_unit_axis_ |= axis > 0 && shapes.static_dim(*input, 0) == 1;
    }
  }

  BatchPlan run(const Graph& graph) && {
    for (const Node& node : graph.nodes()) {
      if (reads_samples(node)) add(node);
    }
    for (const Declaration& output : graph.outputs()) require_one_layout(*output.value);
    for (const Declaration& output : graph.outputs()) choose(output.value);
    for (const Node& node : graph.nodes()) {
      for (const Value* output : node.outputs()) choose(output);
    }
    BatchPlan plan;
    for (const auto& [value, placements] : open_) plan.placements.emplace(value, placements.front());
    for (const auto& [node, passages] : passages_) plan.passages.emplace(node, passages.front());
    return plan;
  }

 private:
  bool reads_samples(const Node& node) const {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (reads_elements(node, i) && open_.contains(node.input(i))) return true;
    }
    return std::ranges::any_of(captured_values(node),
                               [&](const Value* value) { return open_.contains(value); });
  }

  std::span<const Placement> placements_of(const Value* value) const {
    const auto found = open_.find(value);
    return found == open_.end() ? std::span<const Placement>() : found->second;
  }

  void add(const Node& node) {
    constexpr size_t kMostPassages = 64;
    Passages passages = passages_of(
        node, [&](const Value& value) { return placements_of(&value); }, change_.old_size, shapes_);
    std::erase_if(passages.found,
                  [&](const Passage& passage) { return contradicts_computed_sizes(node, passage); });
    if (passages.found.size() > kMostPassages)
      fail_change(change_, node, "leaves too many places for that axis");
    for (const Passage& passage : passages.found) {
      for (size_t i = 0; i < passage.outputs.size(); ++i) {
        if (passage.outputs[i] && std::ranges::count(placements_of(node.output(i)), *passage.outputs[i]) == 0)
          open_[node.output(i)].push_back(*passage.outputs[i]);
      }
    }
    if (change_.old_size == 1 && !change_.has_first_axis()) require_one_way(node);
    passages_[&node] = std::move(passages.found);
    if (!settle({&node})) fail_change(change_, node, passages.cause);
  }

  /// A Reshape that takes the batch size from a Shape says where the batch goes.
  bool contradicts_computed_sizes(const Node& node, const Passage& passage) {
    if (!node.is("Reshape") || !node.input(1) || constant_of(node.input(1)) || !passage.outputs[0])
      return false;
    const std::vector<Dim> sizes = at_any_size_.of(*node.input(1)).contents.value_or(std::vector<Dim>());
    const auto is_batch_size = [&](const Dim& size) { return is_same(size, any_size_); };
    return std::ranges::any_of(sizes, is_batch_size) && !is_batch_size(sizes[passage.outputs[0]->axis]);
  }

  /// An inner axis of size 1 may be one token or one channel. Then it must not pass for a neighbour of size
  /// 1, along which nothing mixes.
  void require_one_way(const Node& node) const {
    for (const Value* output : node.outputs()) {
      const std::span<const Placement> placements = placements_of(output);
      const bool takes_first_axis =
          is_behind_unit_axis_ && !placements.empty() && placements.front().axis == 0;
      if (placements.size() > 1 || takes_first_axis)
        fail_change(change_, node, "does not tell that axis from another of size 1");
    }
  }

  /// Drops the placements and the passages that no longer fit each other. False if a node has none left.
  bool settle(std::vector<const Node*> pending) {
    while (!pending.empty()) {
      const Node* node = pending.back();
      pending.pop_back();
      const auto found = passages_.find(node);
      if (found == passages_.end()) continue;
      std::vector<Passage>& passages = found->second;
      std::erase_if(passages, [&](const Passage& passage) {
        return !are_open(node->inputs(), passage.inputs) || !are_open(node->outputs(), passage.outputs);
      });
      if (passages.empty()) return false;
      narrow(node->inputs(), passages, &Passage::inputs, pending);
      narrow(node->outputs(), passages, &Passage::outputs, pending);
    }
    return true;
  }

  bool are_open(ValueList values, const OperandPlacements& placements) const {
    for (size_t i = 0; i < placements.size(); ++i) {
      if (placements[i] && std::ranges::count(placements_of(values[i]), *placements[i]) == 0) return false;
    }
    return true;
  }

  void narrow(ValueList values, const std::vector<Passage>& passages, OperandPlacements Passage::* side,
              std::vector<const Node*>& pending) {
    for (size_t i = 0; i < (passages.front().*side).size(); ++i) {
      if (!(passages.front().*side)[i]) continue;
      const auto is_unused = [&](const Placement& placement) {
        return std::ranges::none_of(passages,
                                    [&](const Passage& passage) { return (passage.*side)[i] == placement; });
      };
      if (std::erase_if(open_.at(values[i]), is_unused) > 0) add_neighbours(*values[i], pending);
    }
  }

  static void add_neighbours(const Value& value, std::vector<const Node*>& nodes) {
    nodes.push_back(value.producer());
    for (const Use& use : value.uses()) nodes.push_back(use.node);
  }

  /// Inside the graph any choice will do, but a caller has to know where to find a sample. Neighbouring axes
  /// of length 1 give the same elements in the same order, and the first of them is taken.
  void require_one_layout(const Value& output) {
    const std::span<const Placement> placements = placements_of(&output);
    if (placements.size() < 2) return;
    const auto [first, last] = std::ranges::minmax(placements, {}, &Placement::axis);
    bool are_equivalent = first.axis < last.axis;
    for (int64_t axis = first.axis; axis <= last.axis; ++axis)
      are_equivalent &= shapes_.static_dim(output, axis) == 1;
    if (!are_equivalent) fail_ambiguous(output);
    std::ranges::sort(open_.at(&output), {}, &Placement::axis);
  }

  void choose(const Value* value) {
    if (placements_of(value).size() < 2) return;
    open_.at(value).resize(1);
    std::vector<const Node*> neighbours;
    add_neighbours(*value, neighbours);
    if (!settle(std::move(neighbours))) fail_ambiguous(*value);
  }

  /// Blames the node where the choice begins.
  [[noreturn]] void fail_ambiguous(const Value& value) const {
    const auto is_open = [&](const Value* input) { return placements_of(input).size() > 1; };
    const Node* node = value.producer();
    while (std::ranges::any_of(node->inputs(), is_open))
      node = (*std::ranges::find_if(node->inputs(), is_open))->producer();
    fail_change(change_, *node,
                fmt::format("leaves open which axis of '{}' holds the samples", value.name()));
  }

  const SizeChange& change_;
  ShapeAnalysis& shapes_;
  ShapeAnalysis at_any_size_;
  Dim any_size_ = Dim::symbol().as_size(1);
  bool is_behind_unit_axis_ = false;
  std::unordered_map<const Value*, std::vector<Placement>> open_;
  std::unordered_map<const Node*, std::vector<Passage>> passages_;
};

SampleLayout layout_of(const Value& value, const Placement& placement, const SizeChange& change,
                       ShapeAnalysis& shapes) {
  const std::optional<Dim> inner =
      exact_quotient(shapes.dim(value, placement.axis), placement.outer * change.old_size);
  const SampleLayout layout{placement.axis, placement.outer.number(), inner ? inner->number() : std::nullopt};
  if (!layout.outer && !layout.inner)
    fail_change(change, *value.producer(), "merges that axis with dynamic ones on both sides");
  return layout;
}

}  // namespace

BatchPlan plan_batch(const Model& model, const SizeChange& change, ShapeAnalysis& shapes) {
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (may_be_random(node) && !is_inference_dropout(node))
        fail_change(change, node, "draws random numbers for the old size");
    }
  });
  return BatchPlanner(model, change, shapes).run(model.graph());
}

BatchChange describe_batch(const Model& model, const SizeChange& change, const BatchPlan& plan,
                           ShapeAnalysis& shapes) {
  BatchChange batch{.old_size = change.old_size};
  for (const auto& [input, axis] : change.axes)
    batch.inputs.emplace(input->name(), layout_of(*input, plan.placements.at(input), change, shapes));
  for (const Declaration& output : model.graph().outputs()) {
    if (const auto found = plan.placements.find(output.value); found != plan.placements.end())
      batch.outputs.emplace(output.value->name(), layout_of(*output.value, found->second, change, shapes));
  }
  return batch;
}

}  // namespace onnx_rewrite
