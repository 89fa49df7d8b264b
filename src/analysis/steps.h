#pragma once

#include "ir/node.h"

namespace onnx_rewrite {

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
