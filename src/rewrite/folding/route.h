// The way from a linear layer to a node behind it, and the fold along that way.
#pragma once

#include <vector>

#include "rewrite/folding/linear_layer.h"
#include "rewrite/folding/route_step.h"
#include "rewrite/folding/run.h"

namespace onnx_rewrite {

/// The layer that a value comes from through routes and Q/DQ pairs alone. Null if there is none.
const Node* layer_above(const Value& value);

struct Route {
  struct Hop {
    const Value* value;
    Nodes bystanders;
  };

  LinearLayer layer;
  std::vector<Hop> hops;  ///< From the layer's output to the value at the end.
  ChannelSpan channels;   ///< Those of the last value. Nothing else sees them.
};

/// For a value that has a `layer_above`.
OrRefusal<Route> trace_route(const Value& value, const Node& reader, ShapeAnalysis& shapes);

/// Folds a run that starts at the route's end into the layer. If there is an `addend`, it is added to the
/// result by an Add that stays. So is the run's shift, where the layer can have no bias.
Outcome fold_along(const Route& route, const Run& run, const Node& subject, ShapeAnalysis& shapes,
                   TensorPtr addend = nullptr);

}  // namespace onnx_rewrite
