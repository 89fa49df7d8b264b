#pragma once

namespace onnx_rewrite::tune {

struct Audience {
  /// A target, float16 and masks that are clamped for quantization all say that the model is for other
  /// kernels.
  bool is_cpu = true;
};

}  // namespace onnx_rewrite::tune
