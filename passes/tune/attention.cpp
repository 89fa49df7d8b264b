// What follows the Softmax of an attention layer.
#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "analysis/operators/kinds.h"
#include "analysis/walk.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "passes/fuse/idiom_forms.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr int kMostSteps = 32;

double largest_score(const Value* value, ShapeAnalysis& shapes, int& steps);

/// No element is larger, given that no product of queries and keys comes near an overflow.
double bound_of_score(const Value* value, ShapeAnalysis& shapes, int& steps) {
  constexpr double kLargestProduct = 1e20;
  if (!value || ++steps > kMostSteps) return kUnbounded;
  if (shapes.element_type(*value) == ElementType::kBool) return 1;
  if (const TensorPtr constant = constant_of(value)) {
    const bool is_read = constant->bytes && float_range(constant->type);
    return is_read ? largest_magnitude(constant->type, constant->bytes->read_all()) : kUnbounded;
  }
  const Node* node = value->producer();
  if (!node) return kUnbounded;
  const auto of_input = [&](int64_t index) { return largest_score(node->input(index), shapes, steps); };
  if (node->is("MatMul"))
    return std::ranges::none_of(node->inputs(), is_parameter) ? kLargestProduct : kUnbounded;
  if (node->is("Cast")) return shapes.element_type(*value) == ElementType::kFloat ? of_input(0) : kUnbounded;
  if (node->is_one_of({"Add", "Sub"})) return of_input(0) + of_input(1);
  if (node->is("Mul")) return of_input(0) * of_input(1);
  if (node->is("Div")) return of_input(0) / std::abs(constant_number(node->input(1)).value_or(0));
  const Dims sources = moved_inputs(*node);
  double largest = sources.empty() ? kUnbounded : 0;
  for (const int64_t index : sources) largest = std::max(largest, of_input(index));
  return largest;
}

/// An overflow on the way stays one, whatever it is multiplied with later.
double largest_score(const Value* value, ShapeAnalysis& shapes, int& steps) {
  const double bound = bound_of_score(value, shapes, steps);
  return bound <= std::numeric_limits<float>::max() ? bound : kUnbounded;
}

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

/// PyTorch writes `Where(IsNaN(p), 0, p)` for the rows in which every score is minus infinity.
void drop_nan_guard(Replacement& to) {
  const Node* test = producer_if(to.node.input(0), "IsNaN");
  const Node* softmax = producer_if(to.node.input(2), "Softmax");
  if (!test || !softmax || test->input(0) != softmax->output(0) || !constant_number(to.node.input(1))) return;
  const Value& probabilities = *softmax->output(0);
  if (to.shapes.element_type(probabilities) != ElementType::kFloat ||
      !fuse::only_reader(*to.node.output(0), "MatMul") ||
      to.rank(probabilities) != to.rank(*to.node.output(0)))
    return;
  int steps = 0;
  if (largest_score(softmax->input(0), to.shapes, steps) == kUnbounded)
    lower::refuse("may-be-nan", "a mask of the Softmax '{}' may be infinite, and so hide a whole row",
                  softmax->label());
  to.give(&probabilities);
}

/// Where ONNX Runtime can tell that a residual and its branch have one batch size, it joins their Add and the
/// next LayerNorm into a kernel that is several times slower than the two. Folded sizes must not show it
/// that.
void leave_batch_size_open(Replacement& to) {
  const std::optional<Dims> target = constant_integers(to.node.input(1));
  const Value& result = *to.node.output(0);
  if (!target || target->size() != 3 || target->front() != 0 || to.attribute<int64_t>("allowzero") != 0 ||
      !producer_if(&to.input(0), "Transpose") || !fuse::only_reader(result, "MatMul") ||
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
  if (!fuse::only_reader(*to.node.output(0), "MatMul") || !has_shallow_mask(to.node.input(0)) ||
      to.shapes.element_type(to.input(0)) != ElementType::kFloat || to.opset() < 8)
    return;
  to.give(to.call("Max", {to.call(to.copy()), to.scalar(kFloor, ElementType::kFloat)}));
}

}  // namespace onnx_rewrite::tune
