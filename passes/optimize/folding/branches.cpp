#include "passes/optimize/folding/branches.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "passes/optimize/folding/absorb.h"
#include "passes/optimize/folding/parameters.h"
#include "passes/optimize/folding/precision.h"

namespace onnx_rewrite {
namespace {

/// `fold` first, and then those of the other branches.
std::vector<RouteFold> with_other_branches(const RouteFold& fold, const FindFold& find_fold) {
  std::vector<RouteFold> folds{fold};
  std::vector<const Value*> values{fold.route.values.front()};
  for (size_t next = 0; next < values.size(); ++next) {
    const Value& value = *values[next];
    if (&value == fold.route.values.back()) continue;
    for (const auto& [reader, index] : value.uses()) {
      if (!reader || &reader->graph() != &value.graph()) continue;
      if (index == 0 && is_route(*reader)) {
        std::ranges::copy_if(reader->outputs(), std::back_inserter(values), is_read);
      } else if (std::optional<RouteFold> other = find_fold(*reader)) {
        folds.push_back(*std::move(other));
      }
    }
  }
  return folds;
}

/// What the runs do to their intervals, as a change to all of the layer's channels.
Affine on_all_channels(std::span<const RouteFold> folds) {
  Affine whole = Affine::identity(folds.front().route.layer.output.count);
  for (const RouteFold& fold : folds) {
    const Affine part = fold.keeps_shift ? fold.run.affine.without_shift() : fold.run.affine;
    for (const auto numbers : {&Affine::scale, &Affine::shift, &Affine::peak_shift})
      std::ranges::copy(part.*numbers, (whole.*numbers).begin() + fold.route.channels.first);
  }
  return whole;
}

/// Each value on a route changes its meaning, so it gets a new name, and the nodes around it are made anew.
class RouteWriter {
 public:
  RouteWriter(std::span<const RouteFold> folds, ShapeAnalysis& shapes)
      : folds_(folds), layer_(folds.front().route.layer), shapes_(shapes), builder_(*folds.front().subject) {}

  Patch write(const FoldedParameters& folded) && {
    for (const RouteFold& fold : folds_) name_values(fold);
    const Value* start = layer_.node->output(0);
    write_layer(builder_, layer_, folded, layer_input(layer_.node), new_names_.at(start), shapes_);
    for (const Value* value : renamed_) rewrite_readers(*value);
    for (const RouteFold& fold : folds_) replace_run(fold);
    Patch patch = builder_.finish(describe(folds_.front()));
    for (const RouteFold& fold : folds_.subspan(1))
      patch.other_subjects.emplace_back(fold.subject, describe(fold));
    if (folds_.size() > 1 || folds_.front().route.values.size() > 1) sort_as_in_graph(patch);
    return patch;
  }

 private:
  std::string describe(const RouteFold& fold) const {
    return fold.run.describe(*layer_.node, *fold.subject, fold.addend != nullptr);
  }

  void name_values(const RouteFold& fold) {
    first_steps_.insert(fold.run.nodes.front());
    for (const Value* value : fold.route.values) {
      if (new_names_.contains(value)) continue;
      renamed_.push_back(value);
      if (value != fold.route.values.back()) {
        new_names_[value] = builder_.fresh(value->producer()->op().name + "_output");
      } else {
        new_names_[value] = fold.addend ? builder_.fresh("scaled") : fold.run.nodes.back()->output(0);
      }
    }
  }

  /// Those are the next nodes of the routes, and others that do not see the channels which change.
  void rewrite_readers(const Value& value) {
    for (const Use& use : value.uses()) {
      if (first_steps_.contains(use.node)) continue;
      NewNode replacement = builder_.clone_and_replace(*use.node);
      replacement.inputs.front() = new_names_.at(&value);
      for (Operand& output : replacement.outputs) {
        if (const auto renamed = new_names_.find(output.existing); renamed != new_names_.end())
          output = renamed->second;
      }
      builder_.add(std::move(replacement));
    }
  }

  void replace_run(const RouteFold& fold) {
    const Operand end = new_names_.at(fold.route.values.back());
    const Operand result = fold.run.nodes.back()->output(0);
    fold.run.replace(builder_, fold.addend, end, result, *fold.subject);
    // An addend may broadcast the value, and then only the result has the shape that these nodes read.
    redirect(builder_, fold.run.other_users, fold.addend && !fold.keeps_shift ? result : end);
  }

  /// A patch lists producers first, and a Slice may take its bounds from the Shape of any value on the way.
  void sort_as_in_graph(Patch& patch) const {
    // Positions cannot tell, since the nodes that an earlier patch put in one place share theirs.
    std::unordered_map<const Node*, size_t> ranks;
    for (const Node* node : patch.removed) ranks[node] = 0;
    size_t ranked = 0;
    for (const Node* node = layer_.node; node && ranked < ranks.size(); node = node->next()) {
      if (ranks.contains(node)) ranks[node] = ranked++;
    }
    std::ranges::stable_sort(patch.nodes, {}, [&](const NewNode& node) {
      return ranks.at(node.replaces ? node.replaces : node.place);
    });
    // Removed from the back, each node points straight at the place for its replacement.
    std::ranges::sort(patch.removed, std::greater(), [&](const Node* node) { return ranks.at(node); });
  }

  std::span<const RouteFold> folds_;
  const LinearLayer& layer_;
  ShapeAnalysis& shapes_;
  Builder builder_;
  std::vector<const Value*> renamed_;  // Each after the value that it comes from.
  std::unordered_map<const Value*, Operand> new_names_;
  std::unordered_set<const Node*> first_steps_;
};

Outcome fold_together(std::span<const RouteFold> folds, FoldSweep& sweep) {
  const LinearLayer& layer = folds.front().route.layer;
  const Affine affine = on_all_channels(folds);
  uint64_t added_bytes = bytes_added_by(layer, affine);
  for (const RouteFold& fold : folds) added_bytes += fold.addend_bytes;
  if (auto refusal = sweep.find_excess(*layer.node, added_bytes)) return *refusal;
  const OrRefusal<FoldedParameters> folded = absorb_after(layer, affine);
  if (!folded) return folded.refusal();
  sweep.spend(added_bytes);
  return RouteWriter(folds, sweep.shapes).write(*folded);
}

}  // namespace

OrRefusal<RouteFold> check_fold(RouteFold fold, FoldSweep& sweep) {
  const LinearLayer& layer = fold.route.layer;
  const Run& run = fold.run;
  fold.keeps_shift = run.affine.shifts() && !takes_bias(*layer.node, sweep.shapes);
  if (fold.keeps_shift) {
    const bool gains_nothing = run.nodes.size() == 1 && !fold.subject->is("BatchNormalization");
    if (fold.addend || gains_nothing) return no_bias(*layer.node);
    const OrRefusal<TensorPtr> shift = make_parameter(
        layer.weight->type, fold.route.channels.axis.constant_dims(), run.affine.shift, "bias");
    if (!shift) return shift.refusal();
    fold.addend = *shift;
  }
  if (auto refusal = sweep.find_harm(run.nodes, *run.nodes.back()->output(0))) return *refusal;
  if (auto refusal = find_overflow(layer.weight->type, run.affine.shift, "bias")) return *refusal;
  if (auto refusal = find_cancellation_after(layer.weight->type, std::ranges::max(run.affine.peak_shift)))
    return *refusal;
  return fold;
}

Outcome fold_along(const RouteFold& fold, FoldSweep& sweep, const FindFold& find_fold) {
  const LinearLayer& layer = fold.route.layer;
  const bool is_part = fold.route.channels.axis.count < layer.output.count;
  if (is_part && !sweep.folds_one_by_one.contains(layer_input(layer.node))) {
    Outcome together = fold_together(with_other_branches(fold, find_fold), sweep);
    if (std::holds_alternative<Patch>(together)) return together;
    sweep.folds_one_by_one.insert(layer_input(layer.node));
  }
  return fold_together({&fold, 1}, sweep);
}

}  // namespace onnx_rewrite
