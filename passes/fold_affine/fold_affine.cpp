// A run of Mul, Add, Sub and Div by per-channel constants goes into the linear layer next to it.
//
//   y = Conv(x, w, b) * s + t                 =>   y = Conv(x, w * s, b * s + t)
//   p, q = Split(Conv(x, w));  y = p * s      =>   y, q = Split(Conv(x, w * [s, 1]))
//   y = Conv(x * s + t, w, b)                 =>   y = Conv(x, w * s, b + sum(w * t))
//   y = Conv<pads>(x * s + t, w)              =>   y = Conv<pads>(x + t / s, w * s)
//
// The candidate is the step nearest to the layer. Between two layers, the earlier one is tried first.
#include <utility>

#include "analysis/constants.h"
#include "passes/fold_affine/sides.h"
#include "passes/fold_affine/without_layer.h"
#include "rewrite/folding/linear_layer.h"

namespace onnx_rewrite {
namespace {

Outcome fold_into_layer(const Node& node, FoldSweep& sweep) {
  const std::optional<AffineStep> step = AffineStep::match(&node);
  if (!step) return kNotACandidate;
  Outcome into_producer = fold_into_producer(*step, sweep);
  if (std::holds_alternative<Patch>(into_producer)) return into_producer;
  Outcome into_reader = fold_into_reader(*step, sweep);
  if (std::holds_alternative<Refusal>(into_producer) && !std::holds_alternative<Patch>(into_reader))
    return into_producer;
  return into_reader;
}

}  // namespace

Outcome fold_affine(const Node& node, Context& context) {
  auto& sweep = context.memory<FoldSweep>(context);
  Outcome first = fold_into_layer(node, sweep);
  if (std::holds_alternative<Patch>(first)) return first;
  for (const auto fold : {drop_zero_shift, merge_scalar_steps, fold_transposes_into_gemm}) {
    Outcome outcome = fold(node, sweep);
    if (std::holds_alternative<Patch>(outcome)) return outcome;
    if (std::holds_alternative<NotACandidate>(first)) first = std::move(outcome);
  }
  return first;
}

bool is_affine_after_conv(const Node& node) {
  const std::optional<AffineStep> step = AffineStep::match(&node);
  if (!step || (node.is("Div") && node.input(0) != step->data)) return false;
  const std::optional<ChannelAxis> channels = plain_convolution_channels(*step->data);
  const TensorPtr constant = channels ? constant_of(step->parameter) : nullptr;
  return constant && channels->is_uniform_in_channels(constant->dims) &&
         !find_widening(*step->parameter, constant->dims, *channels);
}

}  // namespace onnx_rewrite
