#include "passes/lower/narrow_int64/runtime_faults.h"

#include <algorithm>
#include <vector>

#include "analysis/constants.h"
#include "passes/lower/narrow_int64/sites.h"

namespace onnx_rewrite {
namespace {

/// How far to look back from a node.
constexpr int kMostSteps = 256;

/// Whether sizes and constants alone decide the node's operands. A dynamic size counts too, since the runtime
/// trusts the shapes that a model states, and a session may fix any named dimension. In doubt, they do.
bool follows_from_sizes(const Node& node) {
  std::vector<const Value*> pending(node.inputs().begin(), node.inputs().end());
  for (int step = 0; step < kMostSteps && !pending.empty(); ++step) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!value || constant_of(value)) continue;
    const Node* producer = value->producer();
    if (!producer) return false;
    if (!producer->is("Shape") && !producer->is("Size"))
      pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
  }
  return true;
}

/// The runtime works such operands out as int64, whatever their type, and then objects to the mixture.
bool is_range_over_sizes(const Node& node) {
  const auto is_stored = [](const Value* input) { return constant_of(input) != nullptr; };
  return node.is("Range") && !std::ranges::all_of(node.inputs(), is_stored) && follows_from_sizes(node);
}

/// The operand that is left if the optimizer finds that the node changes nothing. Else null.
const Value* passed_on_by(const Node& node) {
  if (node.is("Add") || node.is("Mul")) return node.input(constant_of(node.input(0)) ? 1 : 0);
  const bool may_be_idle =
      node.is_one_of({"Cast", "CastLike", "Div", "Expand", "Identity", "Slice", "Sub", "Transpose"});
  return may_be_idle ? node.input(0) : nullptr;
}

/// The optimizer fuses a Relu and a Clip, and throws unless the lower limit is a float. They may come to meet
/// once the Casts and no-ops between them are gone.
bool is_clip_after_relu(const Node* node, ShapeAnalysis& shapes) {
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

std::optional<Refusal> find_runtime_fault(const Node& node, ShapeAnalysis& shapes) {
  if (is_range_over_sizes(node)) {
    return decline("runtime-inference",
                   "ONNX Runtime may not load an int32 Range over sizes. -O computes it ahead if they are "
                   "fixed, as by --dim");
  }
  // A Cast may be all that parts the two.
  const auto is_such_a_clip = [&](const Use& use) { return is_clip_after_relu(use.node, shapes); };
  if (is_clip_after_relu(&node, shapes) ||
      (is_cast(node) && std::ranges::any_of(node.output(0)->uses(), is_such_a_clip)))
    return decline("runtime-optimizer", "ONNX Runtime's optimizer fails on an int32 Clip after a Relu");
  return std::nullopt;
}

}  // namespace onnx_rewrite
