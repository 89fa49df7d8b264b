// Where a graph reads its own batch size, with Shape or Size.
//
// The result has to compute what single runs do, so those nodes go on giving the old size. That is what the
// author meant only as long as the size goes into other sizes.
#pragma once

#include <optional>

#include "interface/resize/batch_plan.h"

namespace onnx_rewrite {

/// The entry of the node's output that changes with the batch. Nothing unless it is such a Shape or Size.
std::optional<size_t> batch_entry_of(const Node& node, const BatchPlan& plan, ShapeAnalysis& shapes);

/// Throws an input error where the batch size goes into the numbers that the model computes.
void require_size_used_as_size(const Model& model, const SizeChange& change, const BatchPlan& plan,
                               ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
