// Folds that round, and that change no weight of a layer.
//
//   y = (x * 2) / 8                 =>   y = x * 0.25
//   y = Gemm(Transpose(a), b)       =>   y = Gemm<transA = 1>(a, b)
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/quantization.h"
#include "ir/floats.h"
#include "passes/optimize/fold_affine/rules.h"
#include "passes/optimize/folding/affine_step.h"
#include "passes/optimize/folding/parameters.h"
#include "passes/optimize/folding/precision.h"
#include "passes/optimize/neutral_operand.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {
namespace {

bool stands_beside_quantization(const Value& input, const Node& last) {
  return is_dequantize(input.producer()) ||
         std::ranges::any_of(last.output(0)->uses(), is_quantize, &Use::node);
}

/// `x * number` or `x + number`.
struct ScalarStep {
  const Value* data;
  TensorPtr constant;
  bool scales;
  double number;
};

/// Not in 16 bits, where what a step rounds away or overflows is often its purpose.
std::optional<ScalarStep> match_scalar_step(const Node* node) {
  const std::optional<AffineStep> step = AffineStep::match(node);
  TensorPtr constant = step ? constant_of(step->parameter) : nullptr;
  if (!constant || constant->element_count() != 1 || !constant->bytes || node->graph().opset() < 7)
    return std::nullopt;
  if (constant->type != ElementType::kFloat && constant->type != ElementType::kDouble) return std::nullopt;
  if ((node->is("Sub") || node->is("Div")) && node->input(0) != step->data) return std::nullopt;
  double number = precise_numbers(*constant).front();
  if (node->is("Sub")) number = -number;
  if (node->is("Div")) number = 1 / number;
  return ScalarStep{step->data, std::move(constant), node->is("Mul") || node->is("Div"), number};
}

}  // namespace

Outcome drop_zero_shift(const Node& node, FoldSweep& sweep) {
  if (node.graph().opset() < 7) return kNotACandidate;
  const std::optional<NeutralOperand> neutral = find_neutral_operand(node, sweep.shapes);
  if (!neutral || !neutral->loses_negative_zero || stands_beside_quantization(*neutral->data, node))
    return kNotACandidate;
  if (auto refusal = sweep.find_broken_idiom({&node})) return *refusal;
  Builder builder(node);
  builder.replace_weights();
  builder.redirect(*node.output(0), *neutral->data);
  return builder.finish("was dropped, since it shifts by zero");
}

Outcome merge_scalar_steps(const Node& node, FoldSweep& sweep) {
  const std::optional<ScalarStep> second = match_scalar_step(&node);
  if (!second || second->data->uses().size() != 1) return kNotACandidate;
  const Node* earlier = second->data->producer();
  const std::optional<ScalarStep> first = match_scalar_step(earlier);
  if (!first || first->scales != second->scales || stands_beside_quantization(*first->data, node))
    return kNotACandidate;
  // Adding a number and taking it away again is a way to round.
  if (!first->scales && first->number * second->number < 0) return kNotACandidate;
  const double number = first->scales ? first->number * second->number : first->number + second->number;
  const ElementType type = first->constant->type;
  const FloatRange range = *float_range(type);
  if (std::isnan(number) || std::abs(number) < range.smallest_normal || std::abs(number) > range.largest)
    return kNotACandidate;
  const Dims dims(std::max(first->constant->dims.size(), second->constant->dims.size()), 1);
  const OrRefusal<TensorPtr> constant = make_parameter(type, dims, {number}, "constant");
  if (!constant) return kNotACandidate;
  if (auto refusal = sweep.find_harm({earlier, &node}, *node.output(0))) return *refusal;
  // The first may cancel most of the data, and leave digits that the sum of the two would round away.
  if (auto refusal = find_cancellation_after(type, first->scales ? 0 : std::abs(first->number)))
    return *refusal;
  Builder builder(node);
  builder.replace_weights();
  const Operands inputs{first->data, builder.constant(*constant, "constant")};
  return replace_with(builder, {.op = first->scales ? "Mul" : "Add", .inputs = inputs},
                      merged_with(*earlier));
}

Outcome fold_transposes_into_gemm(const Node& node, FoldSweep& sweep) {
  if (!node.output(0)) return kNotACandidate;
  for (const size_t index : {0, 1}) {
    const std::string flag = index == 0 ? "transA" : "transB";
    const Node* transpose = producer_if(node.input(index), "Transpose");
    const std::optional<int64_t> is_transposed = node.attribute_or<int64_t>(flag, 0);
    if (!transpose || !is_transposed) continue;
    if (permutation_of(*transpose, sweep.shapes) != std::vector<int64_t>{1, 0}) continue;
    if (stands_beside_quantization(*transpose->input(0), node)) continue;
    if (auto refusal = sweep.find_harm({}, *node.output(0))) return *refusal;
    Builder builder(node);
    NewNode replacement = builder.clone_and_replace(node);
    replacement.inputs[index] = transpose->input(0);
    erase_attribute(replacement, flag);
    if (is_transposed == 0) replacement.attributes.push_back({flag, int64_t{1}});
    return replace_with(builder, std::move(replacement), merged_with(*transpose));
  }
  return kNotACandidate;
}

}  // namespace onnx_rewrite
