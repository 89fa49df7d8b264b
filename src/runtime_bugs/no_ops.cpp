#include "runtime_bugs/no_ops.h"

#include "analysis/constants/constants.h"

namespace onnx_rewrite::runtime_bugs {

const Value* operand_of_no_op(const Node* node) {
  if (node && node->is_one_of({"Dropout", "Identity"})) return node->input(0);
  if (!node || !node->is_one_of({"Add", "Div", "Mul", "Sub"})) return nullptr;
  const double neutral = node->is_one_of({"Div", "Mul"}) ? 1 : 0;
  if (constant_number(node->input(1)) == neutral) return node->input(0);
  return node->is_one_of({"Add", "Mul"}) && constant_number(node->input(0)) == neutral ? node->input(1)
                                                                                       : nullptr;
}

const Node* sole_reader(const Node& node, ShapeAnalysis& shapes) {
  for (const Value* value = node.output(0); value && value->uses().size() == 1;) {
    const Node* reader = value->uses().front().node;
    if (!reader || !reader->output(0)) break;
    const bool is_idle_cast =
        reader->is("Cast") && shapes.element_type(*reader->output(0)) == shapes.element_type(*value);
    if (!is_idle_cast && operand_of_no_op(reader) != value) return reader;
    value = reader->output(0);
  }
  return nullptr;
}

}  // namespace onnx_rewrite::runtime_bugs
