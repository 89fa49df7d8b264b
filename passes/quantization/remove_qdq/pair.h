#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// A QuantizeLinear and a DequantizeLinear that reads it.
struct QdqPair {
  const Node& quantize;
  const Node& dequantize;
  ElementType storage;
  ElementType result;  ///< The type of the DequantizeLinear's output.

  const Value& source() const { return *quantize.input(0); }
};

/// Why the second node is not known to undo the first.
std::optional<Refusal> find_mismatch(const QdqPair& pair, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
