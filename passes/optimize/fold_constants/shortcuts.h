#pragma once

#include <optional>

#include "passes/optimize/fold_constants/size_index.h"

namespace onnx_rewrite::fold {

/// For a node whose one output holds known expressions in the inputs' sizes: a way to them with fewer nodes.
std::optional<Patch> find_shortcut(const Node& node, const SizeIndex& index, Context& context);

}  // namespace onnx_rewrite::fold
