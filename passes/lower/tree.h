// The shapes of the trees that stand in for a node with too many inputs or outputs.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace onnx_rewrite {

/// A branch stands for the leaves from `begin` up to `end`, which its children share in order.
struct Branch {
  size_t begin = 0;
  size_t end = 0;
  std::vector<Branch> children;

  bool is_leaf() const { return children.empty(); }
  size_t leaf_count() const { return end - begin; }

  /// How many branches are no leaves, this one included.
  size_t node_count() const;
};

/// The fewest nodes and the least depth that `width` children a node allow.
Branch smallest_tree(size_t leaves, size_t width);

/// A tree in which siblings have equally many leaves. Nothing if `leaves` has a prime factor over `width`.
std::optional<Branch> even_tree(size_t leaves, size_t width);

}  // namespace onnx_rewrite
