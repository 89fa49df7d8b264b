// Elementwise operators whose lowering text cannot express. The others are in rules/lowering.rules.
#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/constants/constants.h"
#include "ops/builders.h"
#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

void chain_operands(Replacement& to) {
  const Operands terms(to.node.inputs().begin(), to.node.inputs().end());
  if (std::ranges::count(to.node.inputs(), nullptr) > 0) return;
  if (to.node.is("Mean")) {
    to.give(to.call("Div", {to.chain("Add", terms), to.scalar(std::ssize(terms), to.type(to.input(0)))}));
  } else if (terms.size() != 2) {
    to.give(to.chain(to.node.op().name, terms));
  }
}

void logic_to_arithmetic(Replacement& to) {
  if (to.type(to.input(0)) != ElementType::kBool) return;
  if (to.node.is("Not")) {
    to.give(to.cast(to.call("Sub", {to.scalar(1, ElementType::kFloat), to.as_float(to.input(0))}),
                    ElementType::kBool));
    return;
  }
  const Operands numbers{to.as_float(to.input(0)), to.as_float(to.input(1))};
  if (to.node.is("Equal")) {
    to.give(to.call("Equal", numbers));
    return;
  }
  const char* without_and = to.node.is("Or") ? "Add" : "Sub";
  to.give(to.cast(to.call(to.node.is("And") ? "Mul" : without_and, numbers), ElementType::kBool));
}

/// The rank tells its shader from that of a Where which does not broadcast.
void vary_where_ranks(Replacement& to) {
  if (!to.is_rejected_for("broadcast-at-one-rank")) return;
  for (const size_t index : {1, 2}) {
    if (to.shapes.static_dim(to.input(index), 0) != 1) continue;
    NewNode where = to.copy();
    where.inputs[index] = to.squeeze(&to.input(index), {0});
    to.become(std::move(where));
    return;
  }
  const size_t index = constant_of(&to.input(1)) ? 1 : 2;
  NewNode where = to.copy();
  where.inputs[index] = to.unsqueeze(&to.input(index), {0});
  to.give(to.squeeze(to.call(std::move(where)), {0}));
}

/// For a back end that shifts, and so rounds a negative quotient down.
void divide_magnitudes(Replacement& to) {
  if (!to.is_rejected_for("negative-dividend")) return;
  const Operand zero = to.scalar(0, to.type(to.input(0)));
  const Operand quotient = to.call("Div", {to.call("Abs", {&to.input(0)}), &to.input(1)});
  to.give(
      to.call("Where", {to.call("Less", {&to.input(0), zero}), to.call("Sub", {zero, quotient}), quotient}));
}

/// Two factors of the square root each, which float16 holds.
void split_large_factor(Replacement& to) {
  const size_t index = to.node.is("Mul") && constant_of(&to.input(0)) ? 0 : 1;
  const std::optional<double> factor = constant_number(&to.input(index));
  if (!to.is_rejected_for("beyond-float16") || !factor || *factor < 0 ||
      to.rank(to.input(index)) > to.rank(to.input(1 - index)))
    return;
  const Operand root = to.scalar(std::sqrt(*factor), to.type(to.input(0)));
  to.give(to.chain(to.node.op().name, {&to.input(1 - index), root, root}));
}

/// The power at the bound is 2e-35.
void clip_before_exp(Replacement& to) {
  if (!to.is_rejected_for("very-negative")) return;
  const double no_bound = std::numeric_limits<double>::infinity();
  to.become(to.copy({to.call(clip_node(to, &to.input(0), to.type(to.input(0)), -80, no_bound))}));
}

void hard_sigmoid_to_clip(Replacement& to) {
  const ElementType type = to.type(to.input(0));
  const Operand scaled = to.call("Mul", {&to.input(0), to.scalar(to.attribute<float>("alpha", 0.2F), type)});
  const Operand shifted = to.call("Add", {scaled, to.scalar(to.attribute<float>("beta", 0.5F), type)});
  to.give(to.call(clip_node(to, shifted, type, 0, 1)));
}

/// An overflow of the power gives 0, which is right.
void sigmoid_to_exp(Replacement& to) {
  const Operand one = to.scalar(1, to.type(to.input(0)));
  to.give(to.call("Div", {one, to.call("Add", {to.call("Exp", {to.call("Neg", {&to.input(0)})}), one})}));
}

void cast_exponent(Replacement& to) {
  const ElementType base = to.type(to.input(0));
  const std::optional<double> exponent = constant_number(&to.input(1));
  if (base == to.type(to.input(1)) ||
      (!is_floating(base) && (!exponent || *exponent < 0 || std::trunc(*exponent) != *exponent)))
    return;
  to.become(to.copy({&to.input(0), to.cast(&to.input(1), base)}));
}

}  // namespace

Rules elementwise_rules() {
  return {
      lowering("chain-operands", "Write a Max, a Min or a Mean as steps of two operands", chain_operands,
               {"Max", "Mean", "Min"}, Fidelity::kRounding),
      lowering("logic-to-arithmetic", "Compute with 0 and 1 in place of booleans", logic_to_arithmetic,
               {"And", "Equal", "Not", "Or", "Xor"}),
      lowering("vary-where-ranks", "Give an operand of a Where another rank", vary_where_ranks, {"Where"}),
      lowering("split-large-factor", "Multiply or divide twice by the root of a number beyond float16",
               split_large_factor, {"Div", "Mul"}, Fidelity::kRounding),
      lowering("divide-magnitudes", "Divide the magnitude of an integer, and restore its sign",
               divide_magnitudes, {"Div"}),
      lowering("clip-before-exp", "Keep the input of an Exp above -80", clip_before_exp, {"Exp"},
               Fidelity::kRounding),
      lowering("hard-sigmoid-to-clip", "Write a HardSigmoid as a Mul, an Add and a Clip",
               hard_sigmoid_to_clip, {"HardSigmoid"}, Fidelity::kRounding),
      lowering("sigmoid-to-exp", "Write a Sigmoid with an Exp and a Div", sigmoid_to_exp, {"Sigmoid"},
               Fidelity::kRounding),
      lowering("cast-exponent", "Give the exponent of a Pow the type of its base", cast_exponent, {"Pow"},
               Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
