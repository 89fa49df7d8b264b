#include "passes/optimize/neutral_operand.h"

#include <cmath>
#include <string>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/constants/equal_tensors.h"
#include "ir/elements.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

/// A constant, or what a ConstantOfShape repeats.
TensorPtr elements_of(const Value& value) {
  const Node* producer = value.producer();
  if (!producer || !producer->is("ConstantOfShape")) return constant_of(&value);
  const float zero = 0;
  return producer->attribute_or("value", make_float_tensor({1}, {&zero, 1})).value_or(nullptr);
}

std::optional<double> first_number(const Tensor& tensor) {
  std::string element(bit_width(tensor.type) / 8, '\0');
  if (element.empty() || !tensor.bytes || tensor.element_count() == 0) return std::nullopt;
  tensor.bytes->read(0, element);
  const auto numbers = read_numbers(*make_tensor(tensor.type, {}, std::move(element)));
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

bool leaves_shape_alone(const Value& operand, const Value& data, ShapeAnalysis& shapes) {
  const std::optional<int64_t> rank = shapes.rank(operand);
  if (rank == 0) return true;
  if (!rank || shapes.rank(data) < rank) return false;
  for (int64_t axis = -*rank; axis < 0; ++axis) {
    if (shapes.static_dim(operand, axis) != 1 && !shapes.same_dim(operand, axis, data, axis)) return false;
  }
  return true;
}

}  // namespace

std::optional<NeutralOperand> find_neutral_operand(const Node& node, ShapeAnalysis& shapes) {
  const bool wants_one = node.is("Mul") || node.is("Div") || node.is("And");
  if (!wants_one && !node.is("Add") && !node.is("Sub") && !node.is("Or")) return std::nullopt;
  if (!node.input(0) || !node.input(1) || !node.output(0)) return std::nullopt;
  for (const size_t side : {1, 0}) {
    if (side == 0 && (node.is("Sub") || node.is("Div"))) break;
    const Value& operand = *node.input(side);
    const Value& data = *node.input(1 - side);
    const TensorPtr elements = elements_of(operand);
    const std::optional<double> number = elements ? first_number(*elements) : std::nullopt;
    if (number != (wants_one ? 1 : 0) || !leaves_shape_alone(operand, data, shapes) || !is_uniform(*elements))
      continue;
    const bool adds_positive_zero = !wants_one && std::signbit(*number) == node.is("Sub");
    return NeutralOperand{&data, adds_positive_zero && is_floating(elements->type)};
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
