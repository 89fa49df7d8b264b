// Nodes whose form depends on the opset. Each comes without outputs, to be completed and added.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rewrite/builder.h"

namespace onnx_rewrite {

NewNode squeeze_node(Builder& builder, Operand data, const std::vector<int64_t>& axes);
NewNode unsqueeze_node(Builder& builder, Operand data, const std::vector<int64_t>& axes);

/// It keeps the axes, at length 1.
NewNode reduce_node(Builder& builder, std::string op, Operand data, const std::vector<int64_t>& axes);

NewNode cast_node(const Builder& builder, Operand data, ElementType type);

/// Whether `clip_node` takes the type.
bool can_clip(ElementType type, int64_t opset);

/// The bounds are rounded to `type`, which is that of the data.
NewNode clip_node(Builder& builder, Operand data, ElementType type, double low, double high);

}  // namespace onnx_rewrite
