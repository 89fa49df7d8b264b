// Makes the sizes in a graph follow a new batch size, as a plan has proved them to.
#pragma once

#include "interface/resize/batch_plan.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

/// `shapes` are those at the old size. Throws an input error for a list of sizes that cannot follow.
void edit_batch(Model& model, const SizeChange& change, const BatchPlan& plan, ShapeAnalysis& shapes,
                PassReport& report);

}  // namespace onnx_rewrite
