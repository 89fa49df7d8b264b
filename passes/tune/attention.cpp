// What makes the end of an attention layer slow in ONNX Runtime.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/kinds.h"
#include "analysis/walk.h"
#include "ir/elements.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {
namespace {

/// Whether a stored mask is added whose exponential is a denormal float, as Swin's -100 is.
bool has_shallow_mask(const Value* scores, int depth = 0) {
  constexpr int kDeepest = 4;
  if (const TensorPtr constant = constant_of(scores)) {
    const std::optional<std::vector<double>> numbers = read_numbers(*constant);
    return numbers &&
           std::ranges::any_of(*numbers, [](double number) { return number > -110 && number < -80; });
  }
  const Node* node = scores && depth < kDeepest ? scores->producer() : nullptr;
  if (!node) return false;
  if (only_reshapes(*node)) return has_shallow_mask(node->input(0), depth + 1);
  return node->is_one_of({"Add", "Where"}) && std::ranges::any_of(node->inputs(), [&](const Value* term) {
           return has_shallow_mask(term, depth + 1);
         });
}

}  // namespace

/// Where ONNX Runtime can tell that a residual and its branch have one batch size, it joins their Add and the
/// next LayerNorm into a kernel that is several times slower than the two. Folded sizes must not show it
/// that.
void leave_batch_size_open(Replacement& to) {
  const std::optional<Dims> target = constant_integers(to.node.input(1));
  const Value& result = *to.node.output(0);
  if (!target || target->size() != 3 || target->front() != 0 || to.attribute<int64_t>("allowzero") != 0 ||
      !producer_if(&to.input(0), "Transpose") || !only_reader(result, "MatMul") ||
      to.shapes.static_dim(result, 0))
    return;
  const Dims open{-1, to.shapes.static_dim(result, 1).value_or(0),
                  to.shapes.static_dim(result, 2).value_or(0)};
  if (open[1] > 0 && open[2] > 0) to.become(to.copy({&to.input(0), to.integers(open, "shape")}));
}

/// Many processors multiply denormal numbers a hundred times more slowly. A row's largest probability is some
/// 20 orders of magnitude above the floor, so the sum does not see it.
void lift_tiny_probabilities(Replacement& to) {
  constexpr double kFloor = 0x1p-90;
  if (!only_reader(*to.node.output(0), "MatMul") || !has_shallow_mask(to.node.input(0)) ||
      to.shapes.element_type(to.input(0)) != ElementType::kFloat || to.opset() < 8)
    return;
  to.give(to.call("Max", {to.call(to.copy()), to.scalar(kFloor, ElementType::kFloat)}));
}

}  // namespace onnx_rewrite::tune
