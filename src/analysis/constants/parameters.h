// Stored tensors, as a user sees them: also behind nodes that reshape or convert them.
#pragma once

#include "analysis/operators/kinds.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// Whether the node casts, transposes, quantizes or dequantizes its first input.
bool converts_elements(const Node& node);

/// The stored tensor that the value is made of by such nodes. Null if there is none.
const Value* stored_source(const Value* value);

/// A user takes such a value for a constant, so a fold that cannot use it owes a reason.
inline bool is_parameter(const Value* value) { return stored_source(value) != nullptr; }

}  // namespace onnx_rewrite
