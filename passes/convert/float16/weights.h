// Stored floats of any size, read a piece at a time.
#pragma once

#include <map>

#include "ir/node.h"

namespace onnx_rewrite::float16 {

/// What a mask beyond float16's range becomes. From -65504, a score of -16 would take it to -inf, and a row
/// that is all masked to NaN. This leaves room for 16,000, and absorbs small scores just as well.
inline constexpr double kMaskMagnitude = 49152;

/// The floating numbers that the model stores for a value: its content, its default, or what fills it. Else
/// null.
TensorPtr stored_floats(const Value& value);

/// Scans each tensor once.
class Weights {
 public:
  /// The largest finite magnitude.
  double peak_of(const TensorPtr& floats);

  /// A recipe, which needs no scan of its own. Only a mask may hold a finite number that float16 does not.
  TensorPtr to_float16(const TensorPtr& floats);

 private:
  std::map<BytesPtr, double> peaks_;
};

/// The smallest magnitude from `least` on, or infinity.
double smallest_from(const Tensor& floats, double least);

}  // namespace onnx_rewrite::float16
