// Versions: 1.24 to 1.32.
// Seen: the optimizer turns (1 / x) * y into y / x, for integers too.
// Done: the patch that brings the Div and the Mul together is declined.
#include "analysis/constants.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {

bool is_fused_integer_reciprocal(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Div") || !node.output(0) || constant_number(node.input(0)) != 1) return false;
  const ElementType type = constant_of(node.input(0))->type;
  for (const Value* value = node.output(0); is_integer(type) && value && value->uses().size() == 1;) {
    const Node* reader = value->uses().front().node;
    if (!reader || !reader->output(0)) return false;
    const bool is_idle_cast = reader->is("Cast") && shapes.element_type(*reader->output(0)) == type;
    if (!is_idle_cast && operand_of_no_op(reader) != value) return reader->is("Mul");
    value = reader->output(0);
  }
  return false;
}

}  // namespace onnx_rewrite::runtime_bugs
