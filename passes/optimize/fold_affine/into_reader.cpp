#include <algorithm>
#include <cmath>

#include "analysis/quantization.h"
#include "ir/floats.h"
#include "passes/optimize/fold_affine/rules.h"
#include "passes/optimize/folding/absorb.h"
#include "passes/optimize/folding/parameters.h"
#include "passes/optimize/folding/precision.h"

namespace onnx_rewrite {
namespace {

/// A layer that takes the value as its input, perhaps behind a Q/DQ pair.
const Node* layer_below(const Value& value) {
  for (const Use& use : value.uses()) {
    if (layer_input(use.node) == &value) return use.node;
    if (use.index != 0 || !is_qdq(use.node)) continue;
    if (const Node* layer = layer_below(*use.node->output(0))) return layer;
  }
  return nullptr;
}

/// The weight tells the shape of the step's result. That the constant did not broadcast a smaller operand
/// to that shape has to be shown.
std::optional<Refusal> find_broadcast(const AffineStep& step, const ChannelAxis& channels,
                                      ShapeAnalysis& shapes) {
  const Dims dims = (*step.read_constant(shapes))->dims;
  const std::optional<int64_t> rank = shapes.rank(*step.data);
  const std::optional<int64_t> count = shapes.static_dim(*step.data, channels.from_end());
  const bool may_add_channels = channels.extent_in(dims) > 1;
  const int64_t least_rank = channels.count > 1 ? channels.trailing + 1 : 0;
  const bool may_add_axes = std::ssize(dims) > least_rank && std::ssize(dims) >= channels.rank.value_or(0);
  if ((may_add_axes && rank && *rank < std::ssize(dims)) ||
      (may_add_channels && count && count != channels.count)) {
    return decline("broadcasts-input", "'{}' gives '{}' axes or channels that the layer needs",
                   step.parameter->name(), step.data->name());
  }
  if ((may_add_axes && !rank) || (may_add_channels && !count)) {
    return decline(
        "unknown-shape",
        "'{}' is not known to have the layer's rank and {} channels, so '{}' may be what broadcasts it",
        step.data->name(), channels.count, step.parameter->name());
  }
  return std::nullopt;
}

OrRefusal<Run> prepend(Run run, const AffineStep& step, const LinearLayer& layer, ShapeAnalysis& shapes) {
  const OrRefusal<Nodes> other_users =
      find_other_users(*step.node->output(0), run.nodes.empty() ? *layer.node : *run.nodes.front());
  if (!other_users) return other_users.refusal();
  const OrRefusal<Affine> affine = step.read_affine(layer.input, shapes);
  if (!affine) return affine.refusal();
  if (auto refusal = find_broadcast(step, layer.input, shapes)) return *refusal;
  run.nodes.insert(run.nodes.begin(), step.node);
  run.other_users.insert(run.other_users.end(), other_users->begin(), other_users->end());
  run.affine = affine->followed_by(run.affine);
  return run;
}

/// Behind a MatMul a shift is an Add again, which is a gain only if there is one to merge it with.
std::optional<Refusal> find_shift_obstacle(const LinearLayer& layer, ShapeAnalysis& shapes) {
  if (takes_bias(*layer.node, shapes)) return find_uneven_shift(layer, shapes);
  const std::span<const Use> uses = layer.node->output(0)->uses();
  const std::optional<AffineStep> next =
      uses.size() == 1 ? AffineStep::match(uses.front().node) : std::nullopt;
  if (next && next->node->is("Add") && next->read_affine(layer.output, shapes)) return std::nullopt;
  return no_bias(*layer.node);
}

/// The k with which `scale * (x + k)` is the run. Null if the type holds no such numbers.
TensorPtr shift_before_scale(const Affine& affine, const LinearLayer& layer) {
  const ElementType type = layer.weight->type;
  std::vector<double> numbers;
  for (size_t i = 0; i < affine.shift.size(); ++i) {
    const double number = affine.shift[i] == 0 ? 0 : affine.shift[i] / affine.scale[i];
    const bool is_subnormal = number != 0 && std::abs(number) < float_range(type)->smallest_normal;
    if (is_subnormal && std::abs(affine.scale[i]) > 1) return nullptr;
    numbers.push_back(number);
  }
  Dims dims = layer.input.constant_dims();
  if (std::ranges::count(numbers, numbers.front()) == std::ssize(numbers)) {
    numbers.resize(1);
    dims.clear();
  }
  const OrRefusal<TensorPtr> addend = make_parameter(type, std::move(dims), std::move(numbers), "constant");
  return addend ? *addend : nullptr;
}

Outcome fold_run(const LinearLayer& layer, const Run& run, FoldSweep& sweep) {
  ShapeAnalysis& shapes = sweep.shapes;
  if (auto refusal = sweep.find_harm(run.nodes, *layer.node->output(0))) return *refusal;
  const std::optional<Refusal> obstacle =
      run.affine.shifts() ? find_shift_obstacle(layer, shapes) : std::nullopt;
  const TensorPtr addend = obstacle && run.nodes.size() > 1 ? shift_before_scale(run.affine, layer) : nullptr;
  if (obstacle && !addend) return *obstacle;
  const uint64_t added_bytes = bytes_added_by(layer, run.affine);
  if (auto refusal = sweep.find_excess(*layer.node, added_bytes)) return *refusal;
  const OrRefusal<FoldedParameters> folded =
      absorb_before(layer, addend ? run.affine.without_shift() : run.affine);
  if (!folded) return folded.refusal();
  sweep.spend(added_bytes);

  const Node& subject = *run.nodes.back();
  Builder builder(subject);
  const Operand source = AffineStep::match(run.nodes.front())->data;
  const Operand entry = addend ? builder.fresh("shifted") : source;
  run.replace(builder, addend, source, entry, subject);
  redirect(builder, run.other_users, source);
  write_layer(builder, layer, *folded, entry, layer.node->output(0), shapes);
  return builder.finish(run.describe(*layer.node, subject, addend != nullptr));
}

}  // namespace

Outcome fold_into_reader(const AffineStep& last, FoldSweep& sweep) {
  ShapeAnalysis& shapes = sweep.shapes;
  const Value& result = *last.node->output(0);
  const Node* reader = layer_below(result);
  if (!reader) return kNotACandidate;
  if (layer_input(reader) != &result)
    return decline("quantized", "'{}' is quantized on its way to the layer. Fold before quantizing",
                   result.name());
  const OrRefusal<LinearLayer> layer = read_linear_layer(*reader, shapes);
  if (!layer) return layer.refusal();

  const Run empty{.affine = Affine::identity(layer->input.count)};
  std::vector<Run> runs;
  for (auto step = std::optional(last); step && runs.size() < kMaxRunLength;
       step = AffineStep::match(step->data->producer())) {
    const OrRefusal<Run> longer = prepend(runs.empty() ? empty : runs.back(), *step, *layer, shapes);
    if (!longer && runs.empty()) return longer.refusal();
    if (!longer) break;
    // No part of such a run folds: with its scale in the weight, its shift would look harmless.
    if (auto refusal = find_cancellation_before(*layer, longer->affine)) return *refusal;
    runs.push_back(*longer);
  }
  return fold_longest(runs, [&](const Run& run) { return fold_run(*layer, run, sweep); });
}

}  // namespace onnx_rewrite
