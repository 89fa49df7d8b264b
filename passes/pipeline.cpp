// The one table of passes. The flags, the help and the listing are made from it.
#include "passes/pipeline.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "fail.h"

namespace onnx_rewrite {

NodeRewrite constants_to_initializers;
NodeRewrite dequantize_weights;
NodeRewrite fold_affine;
NodeRewrite fold_batchnorm;
NodeRewrite fold_constants;
ModelRewrite infer_shapes;
ModelRewrite inline_functions;
NodeRewrite input_tree;
NodeRewrite narrow_int64;
NodeRewrite remove_qdq;
NodeRewrite simplify;
NodeRewrite split_to_slice;
NodeRewrite split_tree;
NodeRewrite state_kernel_shape;
ModelRewrite strip_debug_info;
NodeRewrite sum_to_add;
NodeRewrite wrap_qdq_rank;

SweepEnd remove_unused;

NodeTest is_affine_after_conv;
NodeTest is_batchnorm_after_conv;

std::span<const Pass> all_passes() {
  static constexpr auto kPasses = std::to_array<Pass>({
      {.name = "inline-functions",
       .summary = "Replace calls of the model's own functions with their bodies",
       .rewrite_model = inline_functions},
      {.name = "strip-debug-info",
       .summary = "Remove exporters' stack traces and tracing notes",
       .enabled_by = EnabledBy::kOptimize,
       .rewrite_model = strip_debug_info},
      {.name = "constants-to-initializers",
       .summary = "Turn Constant nodes into initializers",
       .enabled_by = EnabledBy::kDefault,
       .rewrite = constants_to_initializers},
      {.name = "remove-qdq",
       .summary = "Remove QuantizeLinear and DequantizeLinear pairs",
       .fidelity = Fidelity::kLossy,
       .rewrite = remove_qdq},
      {.name = "dequantize-weights",
       .summary = "Turn quantized weights into float initializers",
       .fidelity = Fidelity::kRounding,
       .rewrite = dequantize_weights},
      {.name = "fold-constants",
       .summary = "Compute ahead what does not depend on the inputs' values",
       .fidelity = Fidelity::kRounding,
       .enabled_by = EnabledBy::kOptimize,
       .rewrite = fold_constants,
       .reveals_shapes = true},
      {.name = "simplify",
       .summary = "Remove what is unused, repeated or changes nothing",
       .enabled_by = EnabledBy::kOptimize,
       .rewrite = simplify,
       .end_sweep = remove_unused,
       .reveals_shapes = true},
      {.name = "fold-batchnorm",
       .summary = "Fold BatchNormalization into the Conv, Gemm or MatMul before it",
       .fidelity = Fidelity::kRounding,
       .enabled_by = EnabledBy::kOptimize,
       .rewrite = fold_batchnorm,
       .suggestion = {is_batchnorm_after_conv, "BatchNormalization follows a Conv; -O folds it",
                      "BatchNormalization follow a Conv; -O folds them"}},
      {.name = "fold-affine",
       .summary = "Fold per-channel Mul, Add, Sub and Div into a Conv, Gemm or MatMul",
       .fidelity = Fidelity::kRounding,
       .enabled_by = EnabledBy::kOptimize,
       .rewrite = fold_affine,
       .suggestion = {is_affine_after_conv, "per-channel scale or shift follows a Conv; -O folds it",
                      "per-channel scales or shifts follow a Conv; -O folds them"}},
      {.name = "state-kernel-shape",
       .summary = "Give a Conv the kernel_shape of its weight",
       .rewrite = state_kernel_shape},
      {.name = "sum-to-add", .summary = "Replace a Sum with Adds", .rewrite = sum_to_add},
      {.name = "narrow-int64",
       .summary = "Compute in int32 where int64 is provably not needed",
       .rewrite = narrow_int64,
       .reveals_shapes = true},
      {.name = "split-to-slice",
       .summary = "Replace a Split of static sizes with Slices",
       .rewrite = split_to_slice},
      {.name = "split-tree",
       .summary = "Replace a wide Split with a tree of narrow ones",
       .enabled_by = EnabledBy::kDefault,
       .rewrite = split_tree,
       .enforces_limit = true},
      {.name = "input-tree",
       .summary = "Replace a wide Concat, Max, Min or Sum with narrow ones",
       .rewrite = input_tree,
       .enforces_limit = true},
      {.name = "wrap-qdq-rank",
       .summary = "Run QuantizeLinear and DequantizeLinear at rank 4",
       .rewrite = wrap_qdq_rank},
      {.name = "infer-shapes",
       .summary = "State the type and shape of every value",
       .rewrite_model = infer_shapes,
       .states_shapes = true},
  });
  return kPasses;
}

const Pass* find_pass(std::string_view name) {
  const auto found = std::ranges::find(all_passes(), absl::AsciiStrToLower(name), &Pass::name);
  return found == all_passes().end() ? nullptr : &*found;
}

const Pass& pass_named(std::string_view name) {
  if (const Pass* pass = find_pass(name)) return *pass;
  fail(ErrorKind::kUsage, "there is no pass '{}'. The passes are {}", name,
       fmt::join(all_passes() | std::views::transform(&Pass::name), ", "));
}

}  // namespace onnx_rewrite
