#pragma once

#include <vector>

#include "target/findings.h"
#include "target/fixes.h"
#include "target/workload.h"

namespace onnx_rewrite {

/// What all the rules look at.
struct CheckContext {
  const Profile& profile;
  ShapeAnalysis& shapes;
  const Workload& workload;
  const Fixes& fixes;
};

/// A node that falls back gets the first reason for that, and none that only matters on the back end.
std::vector<Objection> objections_to(const Workload::Step& step, const CheckContext& context);

}  // namespace onnx_rewrite
