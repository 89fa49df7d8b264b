// Elementwise operators whose lowering text cannot express. The others are in rules/lowering.rules.
#include <algorithm>
#include <cmath>

#include "analysis/constants.h"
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
               {"And", "Equal", "Or", "Xor"}),
      lowering("vary-where-ranks", "Give an operand of a Where another rank", vary_where_ranks, {"Where"}),
      lowering("cast-exponent", "Give the exponent of a Pow the type of its base", cast_exponent, {"Pow"},
               Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
