// The bridge to ONNX's inference of single operators.
#pragma once

#include <optional>
#include <string>

#include "analysis/shapes/node_view.h"

namespace onnx_rewrite {

struct OnnxVerdict {
  std::optional<std::string> objection;  ///< Why the node cannot take these inputs.
  bool has_read_weights = false;         ///< A constant whose numbers are not in `Facts::contents`.
};

/// Fills the view's outputs.
OnnxVerdict infer_with_onnx(NodeView& view);

/// For `Facts::container_type`. Empty for a tensor.
std::string container_type_of(const Declaration& declaration);

}  // namespace onnx_rewrite
