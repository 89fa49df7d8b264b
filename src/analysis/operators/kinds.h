// Kinds of operators: what they do with elements, and with their places.
#pragma once

#include "analysis/operators/axes.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// A Cast or a CastLike that has its operand and its result.
inline bool is_cast(const Node& node) {
  return node.is_one_of({"Cast", "CastLike"}) && node.input(0) && node.output(0);
}

/// It keeps the elements and their order.
inline bool only_reshapes(const Node& node) {
  return node.is_one_of({"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}) && node.input(0);
}

/// Each element of its output follows from the elements at that place of its inputs, once they are broadcast.
inline bool works_by_element(const Node& node) {
  return node.is_one_of(
      {"Abs",         "Add",       "And",   "Cast",      "Ceil",  "Clip",        "Cos",     "Div",
       "Elu",         "Equal",     "Erf",   "Exp",       "Floor", "Gelu",        "Greater", "GreaterOrEqual",
       "HardSigmoid", "HardSwish", "IsNaN", "LeakyRelu", "Less",  "LessOrEqual", "Log",     "Max",
       "Min",         "Mish",      "Mul",   "Neg",       "Not",   "Or",          "PRelu",   "Pow",
       "Reciprocal",  "Relu",      "Round", "Selu",      "Sign",  "Softsign",    "Xor",     "Sigmoid",
       "Sin",         "Softplus",  "Sqrt",  "Sub",       "Sum",   "Tanh",        "Where"});
}

/// The inputs that every element of the outputs comes from. Empty for any other operator.
inline Dims moved_inputs(const Node& node) {
  if (node.is("Concat")) return counting(std::ssize(node.inputs()));
  if (node.is("Where")) return {1, 2};
  if (node.is_one_of({"ScatterElements", "ScatterND"}) && !node.attribute("reduction")) return {0, 2};
  if (node.is("Pad") && node.input(2)) return {0, 2};
  const bool moves_first =
      only_reshapes(node) ||
      node.is_one_of({"DepthToSpace", "Expand", "Gather", "GatherElements", "GatherND", "Pad", "Slice",
                      "SpaceToDepth", "Split", "Tile", "Transpose", "Trilu"});
  return moves_first && !node.attribute("value") ? Dims{0} : Dims();
}

/// Whether the operator's result can jump when an operand changes in its last bit.
inline bool computes_in_steps(const Node& node) {
  return node.is_one_of({"ArgMax",
                         "ArgMin",
                         "BitCast",
                         "Ceil",
                         "Equal",
                         "Floor",
                         "Greater",
                         "GreaterOrEqual",
                         "Hardmax",
                         "Less",
                         "LessOrEqual",
                         "Mod",
                         "NonMaxSuppression",
                         "NonZero",
                         "OneHot",
                         "Range",
                         "Round",
                         "Shrink",
                         "Sign",
                         "ThresholdedRelu",
                         "TopK",
                         "Unique"});
}

}  // namespace onnx_rewrite
