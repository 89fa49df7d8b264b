// The bridge to ONNX's inference of single operators.
#pragma once

#include <optional>
#include <string>

#include "analysis/shapes/node_view.h"

namespace onnx_rewrite {

/// Fills the view's outputs. Returns ONNX's objection if it finds that the node cannot take these inputs.
std::optional<std::string> infer_with_onnx(NodeView& view);

/// For `Facts::container_type`. Empty for a tensor.
std::string container_type_of(const Declaration& declaration);

}  // namespace onnx_rewrite
