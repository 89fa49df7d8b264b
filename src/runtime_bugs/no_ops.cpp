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

const Value* operand_if_removed(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Cast") || !node.input(0) || !node.output(0)) return operand_of_no_op(&node);
  const ElementType type = shapes.element_type(*node.input(0));
  return type != ElementType::kUndefined && type == shapes.element_type(*node.output(0)) ? node.input(0)
                                                                                         : nullptr;
}

const Node* sole_reader(const Node& node, ShapeAnalysis& shapes) {
  for (const Value* value = node.output(0); value && value->uses().size() == 1;) {
    const Node* reader = value->uses().front().node;
    if (!reader || !reader->output(0)) break;
    if (operand_if_removed(*reader, shapes) != value) return reader;
    value = reader->output(0);
  }
  return nullptr;
}

}  // namespace onnx_rewrite::runtime_bugs
