// Whether a node does more than turn its inputs into its outputs.
#pragma once

#include "ir/node.h"

namespace onnx_rewrite {

/// A random operator, or a Dropout that has a `training_mode` input, whatever its value.
bool may_be_random(const Node& node);

/// A Dropout that is known to pass its input on.
bool is_inference_dropout(const Node& node);

/// Whether the node may go once nothing reads it. An operator that we do not know may have effects beside its
/// outputs, and so may a subgraph or a function that holds one.
bool is_free_of_effects(const Node& node);

/// Free of effects, and the same inputs always give the same outputs.
bool is_repeatable(const Node& node);

}  // namespace onnx_rewrite
