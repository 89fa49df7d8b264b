// Folds into the layer that a run comes from. Where the layer's output is cut into parts, all the parts fold
// in one patch, since each patch has to rebuild the nodes that cut.
#pragma once

#include <functional>

#include "passes/optimize/folding/fold_sweep.h"

namespace onnx_rewrite {

/// A run that starts at the end of a route.
struct RouteFold {
  Route route;
  Run run;
  const Node* subject = nullptr;
  TensorPtr addend;           ///< Added to the result by an Add that stays.
  uint64_t addend_bytes = 0;  ///< What the model gains by it.
  bool keeps_shift = false;   ///< The addend is the run's shift, since the layer can have no bias.
};

/// Checks all that does not depend on the layer's numbers.
OrRefusal<RouteFold> check_fold(RouteFold fold, FoldSweep& sweep);

/// The checked fold that starts with a reader of the layer's output, or of a part of it.
using FindFold = std::function<std::optional<RouteFold>(const Node& reader)>;

/// Makes a checked fold, and those that `find_fold` gives for the layer's other branches.
Outcome fold_along(const RouteFold& fold, FoldSweep& sweep, const FindFold& find_fold);

}  // namespace onnx_rewrite
