#pragma once

#include "analysis/shapes.h"

namespace onnx_rewrite {

/// False for integers, and for a constant of one number that is not -0.
bool may_hold_negative_zero(const Value& value, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
