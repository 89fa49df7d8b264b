// Follows channels through one node that only moves elements.
#pragma once

#include <vector>

#include "passes/optimize/folding/channels.h"

namespace onnx_rewrite {

/// An interval of a layer's output channels, and where a value has them.
struct ChannelSpan {
  int64_t first = 0;
  ChannelAxis axis;

  int64_t end() const { return first + axis.count; }
};

/// Split, Slice, and the nodes that only reshape.
bool is_route(const Node& node);

/// The channels of each output of a route node, given those of its first input.
OrRefusal<std::vector<ChannelSpan>> follow_channels(const Node& node, const ChannelSpan& input,
                                                    ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
