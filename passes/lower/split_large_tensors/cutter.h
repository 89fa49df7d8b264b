#pragma once

#include <map>

#include "passes/lower/operators/replacement.h"
#include "passes/lower/split_large_tensors/sources.h"

namespace onnx_rewrite::large {

/// A value that a node computes, of more than `limit` bytes.
bool is_large(const Value* value, uint64_t limit, ShapeAnalysis& shapes);

/// Computes nodes in parts, from parts of the large values that they read. It computes each large value once
/// for each axis that it is wanted along.
class Cutter {
 public:
  Cutter(lower::Replacement& to, uint64_t limit) : to_(to), limit_(limit) {}

  /// The output of a node that reads a large value and makes none. Nothing if no axis will do.
  std::optional<Operand> compute(const Node& node);

 private:
  using Key = std::pair<const Node*, int64_t>;

  struct Part {
    int64_t begin;
    int64_t end;
    Operand numbers;
  };

  bool is_large(const Value* value) const { return large::is_large(value, limit_, to_.shapes); }
  Dims dims(const Value* value) const { return static_dims(*value, to_.shapes); }
  bool sums_over_large_data(const Node& node) const;
  int64_t fitting_length(const Value* value, int64_t axis) const;
  /// Of each part of the node's output. Zero if it cannot be computed in parts along that axis.
  int64_t part_length(const Node& node, int64_t axis);
  int64_t find_part_length(const Node& node, int64_t axis);
  const std::vector<Part>& parts_of(const Node& node, int64_t axis);
  Operand take(const Value& value, int64_t axis, int64_t begin, int64_t end);
  Operand compute_part(const Node& node, int64_t axis, int64_t begin, int64_t end);
  Operand join_part(const Node& concat, int64_t axis, int64_t begin, int64_t end);
  Operand sum_over_channels(const Node& conv, NewNode twin);

  lower::Replacement& to_;
  uint64_t limit_;
  std::map<Key, int64_t> lengths_;
  std::map<Key, std::vector<Part>> parts_;
  int depth_ = 0;
};

}  // namespace onnx_rewrite::large
