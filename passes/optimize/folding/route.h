// The way from a linear layer to a node behind it.
#pragma once

#include <unordered_map>
#include <vector>

#include "passes/optimize/folding/linear_layer.h"
#include "passes/optimize/folding/route_step.h"
#include "passes/optimize/folding/run.h"

namespace onnx_rewrite {

/// The layer that a value comes from through routes and Q/DQ pairs alone. Null if there is none.
const Node* layer_above(const Value& value);

struct Route {
  LinearLayer layer;
  std::vector<const Value*> values;  ///< From the layer's output to the value at the end.
  ChannelSpan channels;              ///< Those of the last value. Nothing else sees them.
};

/// Finds routes, and remembers for one sweep what those of a layer have in common.
class Routes {
 public:
  explicit Routes(ShapeAnalysis& shapes) : shapes_(shapes) {}

  /// For a value that has a `layer_above`.
  OrRefusal<Route> trace(const Value& value, const Node& reader);

 private:
  const OrRefusal<ChannelSpan>& channels_of(const Value& output, const ChannelSpan& input);
  std::optional<Refusal> find_other_reader(const Value& value, const ChannelSpan& whole, const Node& next,
                                           const ChannelSpan& changed);
  OrRefusal<std::vector<int>> count_slices(const Value& value, const ChannelSpan& whole, const Node& slice);

  ShapeAnalysis& shapes_;
  std::unordered_map<const Value*, OrRefusal<ChannelSpan>> channels_;
  /// How many Slices of a value take each of its channels.
  std::unordered_map<const Value*, OrRefusal<std::vector<int>>> slice_counts_;
};

}  // namespace onnx_rewrite
