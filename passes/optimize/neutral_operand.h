// Recognizes x * 1, x / 1, x + 0, x - 0, x And true and x Or false.
#pragma once

#include <optional>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

struct NeutralOperand {
  const Value* data = nullptr;       ///< The other operand, which has the shape of the result.
  bool loses_negative_zero = false;  ///< As in -0 + 0, which is 0.
};

std::optional<NeutralOperand> find_neutral_operand(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
