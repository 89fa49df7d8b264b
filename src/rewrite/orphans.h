#pragma once

#include <cstdint>
#include <vector>

#include "rewrite/patch.h"

namespace onnx_rewrite {

/// The nodes that go if the patch is applied: those that it removes, and then those that only they were
/// reading. The search ends once it has `plenty`, and does not look behind a node for which `is_last` holds.
std::vector<const Node*> nodes_gone_with(const Patch& patch, size_t plenty = SIZE_MAX,
                                         bool (*is_last)(const Node&) = nullptr);

}  // namespace onnx_rewrite
