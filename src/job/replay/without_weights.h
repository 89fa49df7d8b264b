#pragma once

#include "io/encoded_model.h"

namespace onnx_rewrite {

/// The model with an input in place of each large weight, so that a runtime loads it without reading any.
EncodedModel without_weights(EncodedModel model);

}  // namespace onnx_rewrite
