// Versions: 1.24 to 1.32.
// Seen: the optimizer fuses a Relu and a Clip, and throws unless the lower limit is a float.
// Done: the two are not narrowed to int32. The test load finds the other ways in which they meet.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// The operand that is left if the optimizer finds that the node changes nothing. Else null.
const Value* passed_on_by(const Node& node) {
  if (node.is("Add") || node.is("Mul")) return node.input(constant_of(node.input(0)) ? 1 : 0);
  const bool may_be_idle =
      node.is_one_of({"Cast", "CastLike", "Div", "Expand", "Identity", "Slice", "Sub", "Transpose"});
  return may_be_idle ? node.input(0) : nullptr;
}

/// They may come to meet once the Casts and no-ops between them are gone.
bool is_clip_after_relu(const Node* node, ShapeAnalysis& shapes) {
  constexpr int kMostSteps = 256;
  if (!node || !node->is("Clip") || !node->input(1)) return false;
  const Value* value = node->input(0);
  for (int step = 0; step < kMostSteps && value && value->producer(); ++step) {
    if (!is_integer(shapes.element_type(*value))) return false;
    if (value->producer()->is("Relu")) return true;
    value = passed_on_by(*value->producer());
  }
  return false;
}

}  // namespace

std::optional<Refusal> find_clip_after_relu(const Node& node, ShapeAnalysis& shapes) {
  // A Cast may be all that parts the two.
  const auto is_such_a_clip = [&](const Use& use) { return is_clip_after_relu(use.node, shapes); };
  if (is_clip_after_relu(&node, shapes) ||
      (node.is_one_of({"Cast", "CastLike"}) && std::ranges::any_of(node.output(0)->uses(), is_such_a_clip)))
    return decline("runtime-optimizer", "ONNX Runtime's optimizer fails on an int32 Clip after a Relu");
  return std::nullopt;
}

}  // namespace onnx_rewrite::runtime_bugs
