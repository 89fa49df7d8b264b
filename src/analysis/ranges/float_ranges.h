// Bounds on the numbers of a floating value.
#pragma once

#include "analysis/ranges/interval.h"
#include "analysis/shapes/shapes.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// Holds in every run, up to rounding and but for NaN. An end that is not known is infinite: the search goes
/// back through a few dozen values, and reads no large constant.
Interval float_range_of(const Value& value);

/// Whether it can hold neither an infinity nor a NaN, whatever the model's inputs are.
bool is_always_finite(const Value& value, ShapeAnalysis& shapes);

/// False for integers, and for a constant of one number that is not -0.
bool may_hold_negative_zero(const Value& value, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
