// A Mul, Add, Sub or Div of a value and a parameter.
#pragma once

#include <optional>

#include "passes/optimize/folding/channels.h"

namespace onnx_rewrite {

struct AffineStep {
  /// Nothing for any other node, such as a residual Add.
  static std::optional<AffineStep> match(const Node* node);

  /// The parameter, provided that it broadcasts as in NumPy.
  OrRefusal<TensorPtr> read_constant(ShapeAnalysis& shapes) const;

  /// What the step does to a value with these channels, provided that it keeps the value's shape.
  OrRefusal<Affine> read_affine(const ChannelAxis& channels, ShapeAnalysis& shapes) const;

  const Node* node;
  const Value* data;
  const Value* parameter;
};

}  // namespace onnx_rewrite
