// Compares the attributes of two nodes, by bits and in any order.
#pragma once

#include <cstddef>

#include "ir/node.h"

namespace onnx_rewrite {

inline constexpr uint64_t kHashedBytes = 1024;

/// Reads only the first `kHashedBytes`.
size_t hash_of(const Tensor& tensor);
size_t hash_of_attributes(const Node& node);

/// Subgraphs and sparse tensors equal nothing.
bool have_same_attributes(const Node& a, const Node& b);

}  // namespace onnx_rewrite
