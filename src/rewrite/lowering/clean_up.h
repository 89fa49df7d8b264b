#pragma once

#include <span>

#include "rewrite/lowering/draft.h"

namespace onnx_rewrite {

/// A replacement is written for any type and rank. This computes what those decide in these nodes of a draft:
/// its Constants, Casts of them and arithmetic on static sizes. It also drops the Casts and Identities that
/// do nothing.
void clean_up(Draft& draft, std::span<const Node* const> nodes, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
