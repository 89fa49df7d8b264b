// Versions: 1.24 to 1.32.
// Seen: the optimizer unwraps an If whose condition is known. 1.24 then fails on the branch's initializers,
// and 1.32 loses the input of two Reshapes that it fuses.
// Done: where pins or fixed inputs decide an If, the job replaces it with its branch itself.
#include "analysis/shapes/branches.h"
#include "analysis/walk.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {

size_t count_decided_branches(const Model& model) {
  ShapeAnalysis shapes(model);
  return count_nodes_if(model, [&](const Node& node) { return taken_branch(node, shapes) != nullptr; });
}

}  // namespace onnx_rewrite::runtime_bugs
