// Proves that a graph computes each sample by itself, and finds where the samples lie in every value.
//
// A Reshape may leave several placements open, as [1, 48] to [1, 1, 48] does. All are followed, and the nodes
// further on rule some out. Any choice that every node allows computes each sample as a run of its own would.
#pragma once

#include <unordered_map>

#include "interface/interface_map.h"
#include "interface/resize/placements.h"
#include "interface/resize/size_change.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct BatchPlan {
  std::unordered_map<const Value*, Placement> placements;  ///< Of the values that depend on the samples.
  std::unordered_map<const Node*, Passage> passages;       ///< Of the nodes that read their elements.
};

/// Throws an input error that names the node where the proof ends.
BatchPlan plan_batch(const Model& model, const SizeChange& change, ShapeAnalysis& shapes);

BatchChange describe_batch(const Model& model, const SizeChange& change, const BatchPlan& plan,
                           ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
