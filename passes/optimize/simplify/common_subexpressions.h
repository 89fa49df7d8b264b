// Common subexpressions: a node goes if an earlier one that it can see gives the same values.
//
//   a = Relu(x);  b = Relu(x);  y = a + b              =>   a = Relu(x);  y = a + a
//   s = Shape(x);  t = Shape(Relu(x));  y = s + t      =>   s = Shape(x);  y = s + s
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <utility>

#include "rewrite/pass.h"

namespace onnx_rewrite::simplify_rules {

/// Has to be shown the nodes in order, and a graph before those nested in it.
class CommonSubexpressions {
 public:
  explicit CommonSubexpressions(ShapeAnalysis& shapes) : shapes_(shapes) {}

  /// Remembers the node, unless it repeats another.
  Outcome merge(const Node& node);

  /// A graph output takes the place of the value that it is redirected to, whose readers are on record.
  void expect(const Patch& patch);

 private:
  struct Seen {
    const Node* node = nullptr;
    size_t time = 0;
  };

  size_t hash_of_value(const Value* value);
  size_t hash_of_node(const Node& node);
  const Node* find_same_node(const Node& node);
  const Node* find_same_sizes(const Node& node);

  /// The node with that hash that `node` can see. If there is none, `node` goes on record.
  const Node* find_or_record(size_t hash, const Node& node);

  ShapeAnalysis& shapes_;
  size_t time_ = 0;
  absl::flat_hash_map<std::pair<const Graph*, size_t>, Seen> seen_;
  absl::flat_hash_map<const Node*, size_t> owner_times_;
  absl::flat_hash_map<const Value*, size_t> value_hashes_;  // Where that is not the address's.
  absl::flat_hash_map<const Value*, bool> sizes_;  // Computed from shapes: true if from one that is dynamic.
};

}  // namespace onnx_rewrite::simplify_rules
