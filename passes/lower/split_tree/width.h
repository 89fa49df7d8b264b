#pragma once

#include <cstddef>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// The most outputs that a node of this Split's tree may have: `max_outputs`, or fewer where the options
/// limit bindings and that is what it takes to meet the limit.
size_t tree_width(const Node& split, Context& context);

}  // namespace onnx_rewrite
