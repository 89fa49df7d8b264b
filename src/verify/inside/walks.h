// Walks over the original's main graph, between the values that are compared.
#pragma once

#include <set>
#include <unordered_map>

#include "ir/model.h"
#include "verify/paths.h"

namespace onnx_rewrite {

/// The compared values that lie nearest to the steps, on either side.
struct StepBorders {
  std::set<const Value*> before;
  std::set<const Value*> after;
};

StepBorders find_step_borders(const Model& model, const Paths& paths, const std::set<const Value*>& compared);

enum class Standing {
  kDiffers,
  kAgrees,
  kMakesUp,  ///< It agrees, but not if the candidate computes it from the original's values.
};

using Standings = std::unordered_map<const Value*, Standing>;

/// Whether a value that differs may just be another one under the same name: a later node makes up for the
/// difference, or each way to an output passes one that ignores it, as a Softmax does a shift.
bool is_made_good(const Value& value, const Standings& standings);

}  // namespace onnx_rewrite
