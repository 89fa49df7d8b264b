// Reads activations and norms as mathematics, in whichever order an exporter wrote their steps. A match is
// exact, and owns its inner nodes: nothing else reads them. All data is float.
#pragma once

#include <optional>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite::fuse {

/// `factor * clip(x + shift, 0, limit) / limit`.
struct HardGate {
  const Value* x = nullptr;
  const Value* factor = nullptr;  ///< Null for the gate alone.
  double shift = 0;
  double limit = 0;
};

struct Gelu {
  const Value* x = nullptr;
  bool has_tanh = false;
  bool is_as_runtimes_match = false;
};

/// `x / sqrt(mean(x * x) + epsilon) * scale + bias`, where `x` may be centered first.
struct Norm {
  const Value* x = nullptr;
  bool is_centered = false;
  int64_t first_axis = 0;  ///< It is over that one and all that follow.
  double epsilon = 0;
  const Node* scaling = nullptr;  ///< The Mul and the Add, if their operands have the shape of those axes.
  const Node* shifting = nullptr;
  const Value* scale = nullptr;
  const Value* bias = nullptr;
  bool is_as_runtimes_match = false;
};

/// Each is asked about the last node. That of a norm is the one before its scale.
std::optional<HardGate> match_hard_gate(const Node& node, ShapeAnalysis& shapes);
std::optional<Gelu> match_gelu(const Node& node, ShapeAnalysis& shapes);
std::optional<Norm> match_norm(const Node& node, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::fuse
