// A run of Mul, Add, Sub and Div by per-channel constants goes into the linear layer next to it.
//
//   y = Conv(x, w, b) * s + t                 =>   y = Conv(x, w * s, b * s + t)
//   p, q = Split(Conv(x, w));  y = p * s      =>   y, q = Split(Conv(x, w * [s, 1]))
//   y = Conv(x * s + t, w, b)                 =>   y = Conv(x, w * s, b + sum(w * t))
//   y = Conv<pads>(x * s + t, w)              =>   y = Conv<pads>(x + t / s, w * s)
//
// The candidate is the step nearest to the layer. Between two layers, the earlier one is tried first.
#include "analysis/constants/constants.h"
#include "passes/optimize/fold_affine/rules.h"
#include "passes/optimize/folding/linear_layer.h"

namespace onnx_rewrite {
namespace {

template <Outcome (*Fold)(const Node&, FoldSweep&)>
Outcome on_node(const Node& node, Context& context) {
  return Fold(node, context.memory<FoldSweep>(context));
}

template <Outcome (*Fold)(const AffineStep&, FoldSweep&)>
Outcome on_step(const Node& node, Context& context) {
  const std::optional<AffineStep> step = AffineStep::match(&node);
  return step ? Fold(*step, context.memory<FoldSweep>(context)) : kNotACandidate;
}

bool is_affine_after_conv(const Node& node) {
  const std::optional<AffineStep> step = AffineStep::match(&node);
  if (!step || (node.is("Div") && node.input(0) != step->data)) return false;
  const std::optional<ChannelAxis> channels = plain_convolution_channels(*step->data);
  const TensorPtr constant = channels ? constant_of(step->parameter) : nullptr;
  return constant && channels->is_uniform_in_channels(constant->dims) &&
         !find_widening(*step->parameter, constant->dims, *channels);
}

}  // namespace

Pass fold_affine_pass() {
  constexpr Fidelity kRounds = Fidelity::kRounding;
  const std::vector<std::string> steps{"Add", "Div", "Mul", "Sub"};
  return {
      .name = "fold-affine",
      .summary = "Fold per-channel Mul, Add, Sub and Div into a Conv, Gemm or MatMul",
      .fidelity = kRounds,
      .enabled_by = EnabledBy::kOptimize,
      .rules =
          {{"fold-into-producer", "Fold scales and shifts into the layer before them",
            on_step<fold_into_producer>, steps, kRounds},
           {"fold-into-reader", "Fold scales and shifts into the layer after them", on_step<fold_into_reader>,
            steps, kRounds},
           {"drop-zero-shift", "Drop an addition of zero", on_node<drop_zero_shift>, {"Add", "Sub"}, kRounds},
           {"merge-scalar-steps", "Merge two scales, or two shifts, by single numbers",
            on_node<merge_scalar_steps>, steps, kRounds},
           {"fold-transpose-into-gemm",
            "Let a Gemm transpose its operand itself",
            on_node<fold_transposes_into_gemm>,
            {"Gemm"},
            kRounds}},
      .suggestion = {is_affine_after_conv, "per-channel scale or shift follows a Conv; -O folds it",
                     "per-channel scales or shifts follow a Conv; -O folds them"}};
}

}  // namespace onnx_rewrite
