// The one table of passes. The flags, the help and the listing are made from it.
#include "passes/pipeline.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "fail.h"

namespace onnx_rewrite {

// One row a pass, in the order in which they run. Each file defines its `Pass NAME_pass()`.
#define ONNX_REWRITE_PASSES(ROW) \
  ROW(edit_interface)            \
  ROW(inline_functions)          \
  ROW(strip_debug_info)          \
  ROW(convert_opset)             \
  ROW(constants_to_initializers) \
  ROW(user_rules)                \
  ROW(remove_qdq)                \
  ROW(dequantize_weights)        \
  ROW(clamp_masks)               \
  ROW(fold_constants)            \
  ROW(simplify)                  \
  ROW(fuse)                      \
  ROW(fold_batchnorm)            \
  ROW(fold_affine)               \
  ROW(tune)                      \
  ROW(state_kernel_shape)        \
  ROW(sum_to_add)                \
  ROW(narrow_int64)              \
  ROW(split_to_slice)            \
  ROW(split_tree)                \
  ROW(input_tree)                \
  ROW(wrap_qdq_rank)             \
  ROW(split_large_tensors)       \
  ROW(float16)                   \
  ROW(lower)                     \
  ROW(order_uploads)             \
  ROW(infer_shapes)

#define ONNX_REWRITE_DECLARE(name) Pass name##_pass();
ONNX_REWRITE_PASSES(ONNX_REWRITE_DECLARE)

std::span<const Pass> all_passes() {
#define ONNX_REWRITE_MAKE(name) name##_pass(),
  static const std::array passes{ONNX_REWRITE_PASSES(ONNX_REWRITE_MAKE)};
  return passes;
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
