// A BatchNormalization behind a linear layer goes into the layer's weight and bias.
//
//   y = BatchNormalization(Conv(x, w, b))           =>   y = Conv(x, w * s, b * s + t)
//   y = BatchNormalization(Add(Conv(x, w, b), k))   =>   y = Add(Conv(x, w * s, b * s + t), k * s)
//
// with s = scale / sqrt(variance + epsilon) and t = bias - mean * s. The Add stays only where k varies
// by position. A per-channel Sub folds like the Add. A BatchNormalization before a layer is no candidate.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "passes/optimize/folding/absorb.h"
#include "passes/optimize/folding/affine_step.h"
#include "passes/optimize/folding/branches.h"
#include "passes/optimize/folding/parameters.h"
#include "rewrite/pass.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

bool is_batchnorm(const Node& node) {
  return node.is("BatchNormalization") && node.output(0) && node.inputs().size() == 5 &&
         std::ranges::count(node.inputs(), nullptr) == 0;
}

/// Why the node is not a fixed scale and shift for each channel.
std::optional<Refusal> find_other_mode(const Node& norm) {
  if (auto refusal = find_attribute_reference(norm, "momentum")) return refusal;
  bool is_training = norm.attribute_or<int64_t>("training_mode", 0) != 0 ||
                     (norm.graph().opset() < 7 && norm.attribute_or<int64_t>("is_test", 0) == 0);
  for (const Value* statistic : norm.outputs().subspan(1)) {
    if (is_read(statistic))
      return decline("statistics-in-use", "its statistics output '{}' is in use", statistic->name());
    is_training =
        is_training || statistic;  // Up to opset 13, naming these outputs is what asks for training.
  }
  if (is_training)
    return decline("training-mode",
                   "it normalizes by the statistics of each batch. Export the model for inference");
  if (norm.attribute_or<int64_t>("spatial", 1) != 1)
    return decline("not-spatial", "with spatial=0 it has statistics for each position, not for each channel");
  return std::nullopt;
}

OrRefusal<Affine> read_normalization(const Node& norm, const ChannelAxis& channels, ShapeAnalysis& shapes) {
  if (!channels.rank) return decline("unknown-shape", "the rank of '{}' is not known", norm.input(0)->name());
  if (channels.is(1) != true) {
    return decline("not-per-channel", "it normalizes axis 1, and the layer's channels are on axis {}",
                   *channels.rank + channels.from_end());
  }
  std::array<std::vector<double>, 4> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Value& value = *norm.input(i + 1);
    const OrRefusal<TensorPtr> tensor = read_parameter(value, shapes);
    if (!tensor) return tensor.refusal();
    if ((*tensor)->dims != Dims{channels.count})
      return decline("malformed", "'{}' is not a list of {} numbers, one for each channel", value.name(),
                     channels.count);
    parameters[i] = precise_numbers(**tensor);
  }
  const auto& [scale, bias, mean, variance] = parameters;
  const double epsilon = norm.attribute_or<float>("epsilon", 1e-5F).value_or(NAN);
  Affine affine;
  for (size_t i = 0; i < scale.size(); ++i) {
    const double spread = variance[i] + epsilon;
    if (!std::isfinite(spread) || spread <= 0)
      return decline("invalid-variance",
                     "variance plus epsilon is {:.3g} in channel {}, and has to be positive and finite",
                     spread, i);
    const double factor = scale[i] / std::sqrt(spread);
    affine.add_channel(factor, bias[i] - mean[i] * factor, mean[i] * factor);
  }
  return affine;
}

OrRefusal<RouteFold> plan_with_add(const Route& route, const AffineStep& add, const Node& norm,
                                   FoldSweep& sweep) {
  ShapeAnalysis& shapes = sweep.shapes;
  const ChannelAxis& channels = route.channels.axis;
  const OrRefusal<Nodes> other_users = find_other_users(*norm.input(0), norm);
  if (!other_users) return other_users.refusal();
  const OrRefusal<TensorPtr> constant = add.read_constant(shapes);
  if (!constant) return constant.refusal();
  if (auto refusal = find_widening(*add.parameter, (*constant)->dims, channels)) return *refusal;
  const OrRefusal<Affine> affine = read_normalization(norm, channels, shapes);
  if (!affine) return affine.refusal();

  Run run{.nodes = {add.node, &norm}, .other_users = *other_users, .affine = *affine};
  if (add.node->is("Sub") || channels.is_uniform_in_channels((*constant)->dims)) {
    const OrRefusal<Affine> shift = add.read_affine(channels, shapes);
    if (!shift) return shift.refusal();
    run.affine = shift->followed_by(*affine);
    return check_fold({route, run, &norm}, sweep);
  }
  const OrRefusal<TensorPtr> addend = scale_channels(*constant, channels, affine->scale);
  if (!addend) return addend.refusal();
  const uint64_t added_bytes = bytes_added_by_replacing(*add.parameter, **constant, (*addend)->byte_size());
  return check_fold({route, run, &norm, *addend, added_bytes}, sweep);
}

/// Nothing unless the node is a BatchNormalization behind a layer.
std::optional<OrRefusal<RouteFold>> plan_norm_fold(const Node& norm, FoldSweep& sweep) {
  if (!is_batchnorm(norm)) return std::nullopt;
  const std::optional<AffineStep> add = AffineStep::match(norm.input(0)->producer());
  if (add && !add->node->is("Add") && !add->node->is("Sub")) return std::nullopt;
  const Value& source = add ? *add->data : *norm.input(0);
  if (!layer_above(source)) return std::nullopt;

  if (auto refusal = find_other_mode(norm)) return *refusal;
  const OrRefusal<Route> route = sweep.routes.trace(source, add ? *add->node : norm);
  if (!route) return route.refusal();
  if (add) return plan_with_add(*route, *add, norm, sweep);
  const OrRefusal<Affine> affine = read_normalization(norm, route->channels.axis, sweep.shapes);
  if (!affine) return affine.refusal();
  return check_fold({*route, {.nodes = {&norm}, .affine = *affine}, &norm}, sweep);
}

/// `reader` is the BatchNormalization, or the Add before it.
std::optional<RouteFold> norm_fold_from(const Node& reader, FoldSweep& sweep) {
  const Node* norm = &reader;
  if (AffineStep::match(&reader) && is_read(reader.output(0))) norm = reader.output(0)->uses().front().node;
  const auto fold = norm ? plan_norm_fold(*norm, sweep) : std::nullopt;
  if (!fold || !*fold || (*fold)->run.nodes.front() != &reader) return std::nullopt;
  return **fold;
}

Outcome fold_batchnorm(const Node& norm, Context& context) {
  auto& sweep = context.memory<FoldSweep>(context);
  const auto fold = plan_norm_fold(norm, sweep);
  if (!fold) return kNotACandidate;
  if (!*fold) return fold->refusal();
  return fold_along(**fold, sweep, [&](const Node& reader) { return norm_fold_from(reader, sweep); });
}

bool is_batchnorm_after_conv(const Node& node) {
  return is_batchnorm(node) && plain_convolution_channels(*node.input(0)) && !find_other_mode(node) &&
         std::ranges::all_of(node.inputs().subspan(1), is_parameter);
}

}  // namespace

Pass fold_batchnorm_pass() {
  return with_one_rule(
      {.name = "fold-batchnorm",
       .summary = "Fold BatchNormalization into the Conv, Gemm or MatMul before it",
       .fidelity = Fidelity::kRounding,
       .enabled_by = EnabledBy::kOptimize,
       .suggestion = {is_batchnorm_after_conv, "BatchNormalization follows a Conv; -O folds it",
                      "BatchNormalization follow a Conv; -O folds them"}},
      fold_batchnorm, {"BatchNormalization"});
}

}  // namespace onnx_rewrite
