// Forms that are faster in a default ONNX Runtime session on a CPU, though some have more nodes. Each was
// measured, and docs/passes/tune.md has the figures.
#include <utility>

#include "passes/fuse/speed_rule.h"
#include "passes/tune/options.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite {
namespace tune {
namespace {

Rule cpu_rule(const char* name, const char* summary, Rewrite* rewrite, std::vector<std::string> operators,
              Fidelity fidelity = Fidelity::kRounding) {
  Rule rule = speed_rule(name, summary, rewrite, std::move(operators), fidelity);
  rule.rewrite = [anywhere = std::move(rule.rewrite)](const Node& node, Context& context) {
    return context.options.get<Audience>().is_cpu ? anywhere(node, context) : kNotACandidate;
  };
  return rule;
}

std::vector<Rule> tuning_rules() {
  constexpr Fidelity kExact = Fidelity::kExact;
  return {cpu_rule("respell-gelu", "Write a GELU as runtimes match it", respell_gelu, {"Div", "Mul"}),
          cpu_rule("respell-norm", "Write a LayerNorm or an RMSNorm as runtimes match it", respell_norm,
                   {"Div", "Mul"}),
          cpu_rule("multiply-small-factors-first", "Multiply two broadcast factors before the large tensor",
                   multiply_small_factors_first, {"Mul"}),
          cpu_rule("merge-scaled-residual", "Write x * s + x as x * (s + 1)", merge_scaled_residual, {"Add"}),
          cpu_rule("drop-nan-guard", "Drop the NaN guard of a Softmax whose masks are finite", drop_nan_guard,
                   {"Where"}),
          cpu_rule("leave-batch-size-open", "Join the heads of an attention layer with -1 for the batch",
                   leave_batch_size_open, {"Reshape"}, kExact),
          cpu_rule("lift-tiny-probabilities", "Keep denormal probabilities out of a MatMul",
                   lift_tiny_probabilities, {"Softmax"}),
          cpu_rule("conv-1d-to-2d", "Run a Conv over one axis with the kernels for images", conv_1d_to_2d,
                   {"Conv"}),
          cpu_rule("resize-by-scales", "Give a Resize whole scales in place of computed sizes",
                   resize_by_scales, {"Resize"}, kExact),
          cpu_rule("tiles-to-transpose", "Write a Concat of all the tiles of a tensor as a Transpose",
                   tiles_to_transpose, {"Concat"}, kExact),
          cpu_rule("drop-expand-before-matmul", "Drop an Expand that a MatMul's broadcasting makes idle",
                   drop_expand_before_matmul, {"MatMul"})};
}

}  // namespace
}  // namespace tune

Pass tune_pass() {
  return {.name = "tune",
          .summary = "Choose the forms that ONNX Runtime runs fastest on a CPU",
          .fidelity = Fidelity::kRounding,
          .enabled_by = EnabledBy::kOptimize,
          .rules = tune::tuning_rules(),
          .review = review_speed_patch};
}

}  // namespace onnx_rewrite
