// Quantization as arithmetic on floats, for a back end that cannot dequantize. The numbers are the same, and
// a weight stays small in the file: the runtime computes it when it loads the model.
#include "analysis/quantization.h"
#include "analysis/constants/constants.h"
#include "ops/builders.h"
#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

/// A scale or a zero point as floats, shaped so that it broadcasts along the node's axis.
Operand broadcast_parameter(Replacement& to, const Node& node, size_t index) {
  const std::optional<ScaleLayout> layout = scale_layout(node);
  const std::optional<bool> has_one_scale = is_per_tensor(node, to.shapes);
  if (!layout || !has_one_scale || layout->block_size > 0)
    refuse("unsupported-form", "its scales are neither for the whole tensor nor for one axis");
  const Operand numbers = to.cast(node.input(index), ElementType::kFloat);
  if (*has_one_scale) return to.rank(*node.input(index)) == 0 ? numbers : to.squeeze(numbers, {0});
  Extents shape(to.rank(to.input(0)) - to.from_front(layout->axis));
  shape.front() = -1;
  return to.reshape(numbers, shape);
}

Operand quantized_as_float(Replacement& to, const Node& quantize) {
  const std::optional<Interval> range = storage_range(to.type(*quantize.output(0)));
  Operand steps =
      to.call("Round", {to.call("Div", {quantize.input(0), broadcast_parameter(to, quantize, 1)})});
  if (quantize.input(2)) steps = to.call("Add", {steps, broadcast_parameter(to, quantize, 2)});
  return to.call(clip_node(to, steps, ElementType::kFloat, range->low, range->high));
}

void dequantize_by_arithmetic(Replacement& to) {
  if ((!to.is_rejected_for("8-bit") && !to.is_rejected_for("operator")) || !to.node.input(1) ||
      !is_integer(to.type(to.input(0))))
    return;
  const Node* quantize = to.input(0).producer();
  const bool is_pair = is_quantize(quantize) && quantize->input(0) && quantize->input(1) &&
                       to.type(*quantize->input(0)) == ElementType::kFloat;
  Operand steps = is_pair ? quantized_as_float(to, *quantize) : to.cast(&to.input(0), ElementType::kFloat);
  if (to.node.input(2)) steps = to.call("Sub", {steps, broadcast_parameter(to, to.node, 2)});
  to.give(to.cast(to.call("Mul", {steps, broadcast_parameter(to, to.node, 1)}), to.type(*to.node.output(0))));
}

void copy_quantized_constants(Replacement& to) {
  if (!to.is_rejected_for("shared-constant")) return;
  NewNode twin = to.copy();
  for (Operand& operand : twin.inputs) {
    const Node* dequantize = operand.existing ? operand.existing->producer() : nullptr;
    const TensorPtr stored = is_dequantize(dequantize) ? constant_of(dequantize->input(0)) : nullptr;
    if (!stored) continue;
    NewNode own = copy_of(*dequantize);
    own.inputs[0] = to.constant(stored, "quantized");
    operand = to.call(std::move(own));
  }
  to.become(std::move(twin));
}

}  // namespace

Rules quantization_rules() {
  return {lowering("copy-quantized-constants", "Give a node its own copies of its quantized constants",
                   copy_quantized_constants, {}),
          lowering("dequantize-by-arithmetic",
                   "Write a DequantizeLinear, and the QuantizeLinear before it, in floats",
                   dequantize_by_arithmetic, {"DequantizeLinear", "com.microsoft.DequantizeLinear"},
                   Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
