// Whether a value keeps to one side of zero.
#pragma once

#include "ir/node.h"

namespace onnx_rewrite {

enum class Sign { kNonNegative, kNonPositive };

/// Whether no element is on the other side of zero, in any run. False says nothing: the search goes back
/// through a few dozen values, and reads no large constant.
bool has_sign(const Value& value, Sign sign);

}  // namespace onnx_rewrite
