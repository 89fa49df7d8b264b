// A run of Transposes becomes one, or none.
//
//   y = Transpose<1,0,2>(Transpose<0,2,1>(x))   =>   y = Transpose<2,0,1>(x)
#include <algorithm>

#include "analysis/operators/axes.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {

Outcome merge_transposes(const Node& node, Context& context) {
  std::optional<std::vector<int64_t>> order = permutation_of(node, context.shapes);
  if (!order) return kNotACandidate;
  if (std::ranges::is_sorted(*order)) return bypass(node, *node.input(0));
  const Node* earlier = producer_if(node.input(0), "Transpose");
  const auto first = earlier ? permutation_of(*earlier, context.shapes) : std::nullopt;
  if (!first || first->size() != order->size()) return kNotACandidate;
  for (int64_t& axis : *order) axis = (*first)[axis];
  if (std::ranges::is_sorted(*order)) return cancel(node, *earlier);
  Builder builder(node);
  return replace_with(builder,
                      {.op = "Transpose", .inputs = {earlier->input(0)}, .attributes = {{"perm", *order}}},
                      merged_with(*earlier));
}

}  // namespace onnx_rewrite::simplify_rules
