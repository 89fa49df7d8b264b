// Which nodes may be computed ahead, and which of those are safe to hand to the runtime.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

/// Whether it is read, is no Constant itself, and has only constants as inputs.
bool has_constant_inputs(const Node& node);

/// Why the node stays, though its inputs are constant.
std::optional<Refusal> reason_to_keep(const Node& node);

/// For a node that would be folded if some of its inputs were not defaults.
std::optional<Refusal> overridable_input(const Node& node);

/// Whether the size of the outputs, though not known, is at most a small multiple of the inputs'.
bool is_bounded_by_inputs(const Node& node);

/// Whether the runtime is known to take an empty first input. Several of its kernels divide by the size.
bool takes_empty_input(const Node& node);

/// True also if the tensor cannot be read.
bool may_hold(const Tensor& tensor, double number);

}  // namespace onnx_rewrite::fold
