// The one table of passes. The flags, the help and the listing are made from it.
#include "passes/pipeline.h"

#include <algorithm>
#include <array>

namespace onnx_rewrite {

NodeRewrite constants_to_initializers;
NodeRewrite input_tree;
NodeRewrite split_tree;

std::span<const Pass> all_passes() {
  static constexpr auto kPasses = std::to_array<Pass>({
      {.name = "constants-to-initializers",
       .summary = "Turn Constant nodes into initializers",
       .enabled_by = EnabledBy::kDefault,
       .rewrite = constants_to_initializers},
      {.name = "split-tree",
       .summary = "Replace a wide Split with a tree of narrow ones",
       .enabled_by = EnabledBy::kDefault,
       .rewrite = split_tree,
       .enforces_limit = true},
      {.name = "input-tree",
       .summary = "Replace a wide Concat, Max, Min or Sum with narrow ones",
       .rewrite = input_tree,
       .enforces_limit = true},
  });
  return kPasses;
}

const Pass* find_pass(std::string_view name) {
  const auto found = std::ranges::find(all_passes(), name, &Pass::name);
  return found == all_passes().end() ? nullptr : &*found;
}

}  // namespace onnx_rewrite
