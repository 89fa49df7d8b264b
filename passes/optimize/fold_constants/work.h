// How long a node takes to evaluate. It is judged from shapes, since a clock would make results depend on the
// machine.
#pragma once

#include <optional>
#include <span>

#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

/// Why the node is too much work. An omitted input is null.
std::optional<Refusal> find_excessive_work(const Node& node, std::span<const Facts* const> inputs,
                                           std::span<const Facts> outputs);

}  // namespace onnx_rewrite::fold
