#pragma once

#include <vector>

#include "ir/node.h"

namespace onnx_rewrite {

/// The weight of each layer that adds `bias`, traced back through the nodes that only rearrange it.
std::vector<const Value*> weights_beside_bias(const Value& bias);

}  // namespace onnx_rewrite
