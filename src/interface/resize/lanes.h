// The axes along which an operator works on each index by itself.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/shapes/node_view.h"
#include "analysis/shapes/shapes.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// Slice `i` of every output, along its axis here, is computed from slice `i` of the inputs that have an axis
/// here, and from the whole of the other inputs.
struct Lane {
  static constexpr int64_t kNoAxis = -1;
  static constexpr size_t kNoInput = SIZE_MAX;

  std::vector<int64_t> inputs;
  std::vector<int64_t> outputs;
  size_t first_broadcast = kNoInput;  ///< From this input on, one of length 1 serves every slice.

  bool broadcasts(size_t input) const { return input >= first_broadcast; }
};

/// Those that are certain. Reshape and Flatten have none, since they merge and split axes.
std::vector<Lane> lanes_of(const Node& node, ShapeAnalysis& shapes);

/// The node with the facts of its inputs.
NodeView view_with_facts(const Node& node, ShapeAnalysis& shapes, DimEqualities& equalities);

/// False where the node reads only the input's shape or type.
bool reads_elements(const Node& node, size_t input);

/// The axes that a Resize or an Upsample has scales or sizes for.
std::vector<size_t> resized_axes(const NodeView& resize);

}  // namespace onnx_rewrite
