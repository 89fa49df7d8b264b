// Fewer passes of elementwise arithmetic over a large tensor.
#include "analysis/constants/parameters.h"
#include "analysis/walk.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {
namespace {

/// Whether the factors, broadcast together, still have at most a quarter of the elements of `data`.
bool are_small_beside(const Value& data, std::initializer_list<const Value*> factors, ShapeAnalysis& shapes) {
  constexpr int64_t kLeastSaving = 4;
  const int64_t rank = shapes.rank(data).value_or(0);
  for (int64_t axis = -1; axis > -rank; --axis) {  // Without the first, since a batch is often 1.
    const auto is_flat = [&](const Value* factor) {
      return shapes.rank(*factor) && (*shapes.rank(*factor) < -axis || shapes.static_dim(*factor, axis) == 1);
    };
    if (shapes.static_dim(data, axis).value_or(kLeastSaving) >= kLeastSaving &&
        std::ranges::all_of(factors, is_flat))
      return true;
  }
  return false;
}

/// Whether the result is longer on some axis after the first. Each operand of an outer product is small
/// beside the other.
bool is_broadcast_to(const Value& data, const Value& result, ShapeAnalysis& shapes) {
  const int64_t rank = shapes.rank(result).value_or(0);
  if (shapes.rank(data) != rank) return true;
  for (int64_t axis = 1; axis < rank; ++axis) {
    if (shapes.static_dim(data, axis) == 1 && shapes.static_dim(result, axis) != 1) return true;
  }
  return false;
}

bool is_plain_float_node(Replacement& to) {
  return to.node.input(1) && to.shapes.element_type(*to.node.output(0)) == ElementType::kFloat;
}

bool is_in_idiom(Replacement& to, const Node& inner) {
  return !to.context.idioms.containing(to.node).empty() || !to.context.idioms.containing(inner).empty();
}

/// The `s` of `x * s`, where that is worth adding 1 to. Else null.
const Value* small_scale_of(const Value* x, const Value* product, Replacement& to) {
  const Node* mul = owned_producer(product, "Mul");
  if (!mul || std::ranges::count(mul->inputs(), x) != 1) return nullptr;
  const Value* scale = other_operand(*mul, x);
  return scale && are_small_beside(*x, {scale}, to.shapes) && !is_in_idiom(to, *mul) ? scale : nullptr;
}

}  // namespace

void multiply_small_factors_first(Replacement& to) {
  for (const size_t side : {0, 1}) {
    const Node* inner = owned_producer(to.node.input(side), "Mul");
    if (!inner || !inner->input(1) || !is_plain_float_node(to)) continue;
    const Value* outer_factor = to.node.input(1 - side);
    for (const Value* data : inner->inputs()) {
      const Value* factor = other_operand(*inner, data);
      // Stored factors are the folds' matter.
      if ((is_parameter(factor) && is_parameter(outer_factor)) ||
          is_broadcast_to(*data, *to.node.output(0), to.shapes) ||
          !are_small_beside(*data, {factor, outer_factor}, to.shapes) || is_in_idiom(to, *inner))
        continue;
      to.give(to.call("Mul", {data, to.call("Mul", {factor, outer_factor})}));
      return;
    }
  }
}

/// A shift may stand between the product and the residual, as in ConvNeXt V2.
void merge_scaled_residual(Replacement& to) {
  for (const size_t side : {0, 1}) {
    const Value* x = to.node.input(side);
    const Value* rest = to.node.input(1 - side);
    const Node* shifting = owned_producer(rest, "Add");
    for (const Value* product : shifting ? shifting->inputs() : ValueList(&rest, 1)) {
      const Value* scale = small_scale_of(x, product, to);
      if (!scale || !is_plain_float_node(to) || (shifting && !shifting->input(1))) continue;
      const Operand scaled = to.call("Mul", {x, to.call("Add", {scale, to.scalar(1, ElementType::kFloat)})});
      to.give(shifting ? to.call("Add", {scaled, other_operand(*shifting, product)}) : scaled);
      return;
    }
  }
}

}  // namespace onnx_rewrite::tune
