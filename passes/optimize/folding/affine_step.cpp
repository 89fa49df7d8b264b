#include "passes/optimize/folding/affine_step.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/optimize/folding/parameters.h"

namespace onnx_rewrite {
namespace {

/// The scale and the shift of one channel.
std::pair<double, double> effect_of(const AffineStep& step, double number) {
  if (step.node->is("Mul")) return {number, 0};
  if (step.node->is("Div")) return {1 / number, 0};
  if (step.node->is("Add")) return {1, number};
  return step.node->input(0) == step.data ? std::pair(1.0, -number) : std::pair(-1.0, number);
}

}  // namespace

std::optional<AffineStep> AffineStep::match(const Node* node) {
  if (!node || !node->is_one_of({"Mul", "Add", "Sub", "Div"})) return std::nullopt;
  const Value* left = node->input(0);
  const Value* right = node->input(1);
  if (!left || !right || !node->output(0) || node->outputs().size() != 1) return std::nullopt;
  const bool is_left_stored = is_parameter(left);
  if (is_left_stored == is_parameter(right)) return std::nullopt;
  return is_left_stored ? AffineStep{node, right, left} : AffineStep{node, left, right};
}

OrRefusal<TensorPtr> AffineStep::read_constant(ShapeAnalysis& shapes) const {
  if (node->graph().opset() < 7) {
    return decline(kOpsetCode,
                   "before opset 7, {} broadcasts by rules of its own. Export the model at a later one",
                   node->op().name);
  }
  return read_parameter(*parameter, shapes);
}

OrRefusal<Affine> AffineStep::read_affine(const ChannelAxis& channels, ShapeAnalysis& shapes) const {
  if (node->is("Div") && node->input(0) == parameter)
    return decline("not-affine", "'{}' is the divisor, and only a division by a constant folds",
                   data->name());
  const OrRefusal<TensorPtr> constant = read_constant(shapes);
  if (!constant) return constant.refusal();
  const Dims& dims = (*constant)->dims;
  if (!channels.is_uniform_in_channels(dims)) {
    return decline("not-per-channel",
                   "'{}' of shape [{}] varies along another axis than the channels, axis {}",
                   parameter->name(), fmt::join(dims, ","), channels.from_end() + channels.rank.value_or(0));
  }
  if (auto refusal = find_widening(*parameter, dims, channels)) return *refusal;

  const std::vector<double> numbers = precise_numbers(**constant);
  Affine affine;
  for (int64_t channel = 0; channel < channels.count; ++channel) {
    const double number = numbers[channel % numbers.size()];
    const auto [scale, shift] = effect_of(*this, number);
    if (!std::isfinite(number) || !std::isfinite(scale))
      return decline("not-finite", "'{}' holds {}, which has no finite effect", parameter->name(), number);
    affine.add_channel(scale, shift);
    affine.largest_addend = std::max(affine.largest_addend, std::abs(shift));
  }
  return affine;
}

}  // namespace onnx_rewrite
