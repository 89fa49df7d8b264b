// Versions: 1.24 to 1.32.
// Seen: the optimizer turns (1 / x) * y into y / x, for integers too.
// Done: the patch that brings the Div and the Mul together is declined.
#include "analysis/constants/constants.h"
#include "runtime_bugs/bugs.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {

bool is_fused_integer_reciprocal(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Div") || constant_number(node.input(0)) != 1 || !is_integer(constant_of(node.input(0))->type))
    return false;
  const Node* reader = sole_reader(node, shapes);
  return reader && reader->is("Mul");
}

}  // namespace onnx_rewrite::runtime_bugs
