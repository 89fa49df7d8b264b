// Versions: 1.32.
// Seen: the optimizer crashes as it fuses a float16 MatMul with a Transpose that moves the first axis
// inwards.
// Done: --float16 leaves that Transpose in float.
#include <algorithm>

#include "analysis/operators/axes.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

bool feeds_matmul(const Value& value) {
  return std::ranges::any_of(value.uses(), [](const Use& use) {
    return use.node &&
           (use.node->is("MatMul") || (use.node->is("Cast") && feeds_matmul(*use.node->output(0))));
  });
}

}  // namespace

std::optional<Refusal> find_batch_transpose_before_matmul(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Transpose") || !node.output(0) || !feeds_matmul(*node.output(0))) return std::nullopt;
  std::vector<int64_t> order = permutation_of(node, shapes).value_or(std::vector<int64_t>());
  if (order.size() < 3 || (order.back() != 0 && order[order.size() - 2] != 0)) return std::nullopt;
  std::erase(order, 0);
  if (!std::ranges::is_sorted(order)) return std::nullopt;
  return decline("runtime-optimizer",
                 "ONNX Runtime's optimizer would crash on it in float16, before a MatMul");
}

}  // namespace onnx_rewrite::runtime_bugs
