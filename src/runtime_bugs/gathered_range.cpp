// Versions: 1.24.
// Seen: the optimizer turns a Gather along a Range into a Slice, and drops the Range even if it is an output.
// The model still loads through the C interface.
// Done: the patch that leads to this is declined.
#include <algorithm>

#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {

bool is_gathered_output_range(const Node& node, ShapeAnalysis& /*shapes*/) {
  const auto is_gather = [](const Use& use) { return use.node && use.node->is("Gather") && use.index == 1; };
  return node.is("Range") && node.graph().is_main() && node.output(0) && node.output(0)->is_graph_output() &&
         std::ranges::any_of(node.output(0)->uses(), is_gather);
}

}  // namespace onnx_rewrite::runtime_bugs
