// The guard after an attention layer's Softmax goes where no score can be infinite or NaN.
#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "analysis/operators/kinds.h"
#include "analysis/ranges/float_ranges.h"
#include "analysis/walk.h"
#include "ir/floats.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr int kMostSteps = 96;

/// Bounds the scores of an attention layer, in the runs in which a NaN guard makes a difference.
class ScoreBound {
 public:
  /// A NaN in what the values are projected from reaches every row of the result, guarded or not.
  ScoreBound(const Value* values, ShapeAnalysis& shapes) : shapes_(shapes) {
    const auto is_moved = [](const Node& node) {
      return only_reshapes(node) || node.is_one_of({"Expand", "Slice", "Split", "Transpose"});
    };
    const Node* node = values ? values->producer() : nullptr;
    for (int step = 0; node && node->input(0) && step < kMostSteps; ++step) {
      if (is_projection(*node)) source_ = node->input(0);
      if (!is_moved(*node) && !node->is("Add")) return;
      node = node->input(node->is("Add") && is_parameter(node->input(0)) ? 1 : 0)->producer();
    }
  }

  /// An overflow on the way stays one, whatever it is multiplied with later.
  double largest(const Value* value) {
    const double bound = bound_of(value);
    return bound <= std::numeric_limits<float>::max() ? bound : kUnbounded;
  }

 private:
  static bool is_projection(const Node& node) {
    return node.is_one_of({"Gemm", "MatMul"}) && is_parameter(node.input(1));
  }

  /// Whether it has no NaN unless the values have. One that is normalized, say, may be 0 / 0.
  bool is_as_finite_as_values(const Value* value) {
    if (!value || ++steps_ > kMostSteps) return false;
    if (is_always_finite(*value, shapes_)) return true;
    const Node* node = value->producer();
    if (!node) return false;
    if (is_projection(*node)) return node->input(0) == source_;
    Dims operands = node->is_one_of({"Add", "Mul", "Sub"}) ? counting(2) : moved_inputs(*node);
    if (node->is("Neg") || (node->is("Div") && constant_number(node->input(1)).value_or(0) != 0))
      operands = {0};
    return !operands.empty() && std::ranges::all_of(operands, [&](int64_t index) {
      return is_as_finite_as_values(node->input(index));
    });
  }

  /// No element is larger, given that no product of queries and keys comes near an overflow.
  double bound_of(const Value* value) {
    constexpr double kLargestProduct = 1e20;
    if (!value || ++steps_ > kMostSteps) return kUnbounded;
    if (shapes_.element_type(*value) == ElementType::kBool) return 1;
    if (const TensorPtr constant = constant_of(value)) {
      const bool is_read = constant->bytes && float_range(constant->type);
      return is_read ? largest_magnitude(constant->type, constant->bytes->read_all()) : kUnbounded;
    }
    const Node* node = value->producer();
    if (!node) return kUnbounded;
    const auto of_input = [&](int64_t index) { return largest(node->input(index)); };
    if (node->is("MatMul")) {
      const bool is_finite = is_as_finite_as_values(node->input(0)) && is_as_finite_as_values(node->input(1));
      return is_finite && std::ranges::none_of(node->inputs(), is_parameter) ? kLargestProduct : kUnbounded;
    }
    if (node->is("Cast"))
      return shapes_.element_type(*value) == ElementType::kFloat ? of_input(0) : kUnbounded;
    if (node->is_one_of({"Add", "Sub"})) return of_input(0) + of_input(1);
    if (node->is("Mul")) return of_input(0) * of_input(1);
    if (node->is("Div")) return of_input(0) / std::abs(constant_number(node->input(1)).value_or(0));
    const Dims sources = moved_inputs(*node);
    double bound = sources.empty() ? kUnbounded : 0;
    for (const int64_t index : sources) bound = std::max(bound, of_input(index));
    return bound;
  }

  ShapeAnalysis& shapes_;
  const Value* source_ = nullptr;
  int steps_ = 0;
};

}  // namespace

/// PyTorch writes `Where(IsNaN(p), 0, p)` for the rows in which every score is minus infinity.
void drop_nan_guard(Replacement& to) {
  const Node* test = producer_if(to.node.input(0), "IsNaN");
  const Node* softmax = producer_if(to.node.input(2), "Softmax");
  if (!test || !softmax || test->input(0) != softmax->output(0) || !constant_number(to.node.input(1))) return;
  const Value& probabilities = *softmax->output(0);
  const Node* mixing = only_reader(*to.node.output(0), "MatMul");
  if (to.shapes.element_type(probabilities) != ElementType::kFloat || !mixing ||
      to.rank(probabilities) != to.rank(*to.node.output(0)))
    return;
  if (ScoreBound(mixing->input(1), to.shapes).largest(softmax->input(0)) == kUnbounded)
    lower::refuse("may-be-nan",
                  "the scores of the Softmax '{}' may be infinite or NaN, so it needs its guard",
                  softmax->label());
  to.give(&probabilities);
}

}  // namespace onnx_rewrite::tune
