#pragma once

#include <memory>
#include <span>

#include "ir/model.h"

namespace onnx_rewrite {

/// The function by which ONNX defines the node's operator, as the only one of a model. Null if there is none,
/// or none for inputs of these types. Its opset may be later than the node's.
std::unique_ptr<Model> operator_body(const Node& node, std::span<const StatedType> input_types);

}  // namespace onnx_rewrite
