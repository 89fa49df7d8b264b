#include "passes/narrow_int64/runtime_faults.h"

#include <algorithm>
#include <vector>

#include "analysis/constants.h"
#include "passes/narrow_int64/sites.h"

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

/// Whether a node that passes the test could come to feed this one, once the Casts and no-ops between are
/// gone.
template <typename Test>
bool may_come_to_follow(const Node& node, ShapeAnalysis& shapes, Test test) {
  const Value* value = node.input(0);
  for (int step = 0; step < kMostSteps && value && value->producer(); ++step) {
    if (!is_integer(shapes.element_type(*value))) return false;
    if (test(*value->producer())) return true;
    value = passed_on_by(*value->producer());
  }
  return false;
}

std::optional<Refusal> find_bad_pair(const Node& node, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  // The optimizer fuses the two, and throws unless the lower limit is a float.
  const auto is_relu = [](const Node& earlier) { return earlier.is("Relu"); };
  if (node.is("Clip") && node.input(1) && may_come_to_follow(node, shapes, is_relu))
    return decline("runtime-optimizer", "ONNX Runtime's optimizer fails on an int32 Clip after a Relu");

  // Even with the optimizer off, so that 0.5 and 2^32 come out as true.
  const auto casts_to = [&](const Node& cast, ElementType type) {
    return is_cast(cast) && shapes.element_type(*cast.output(0)) == type;
  };
  const auto truncates = [&](const Node& earlier) {
    return casts_to(earlier, ElementType::kInt32) && !fits_int32(ranges.of(*earlier.input(0)).bounds);
  };
  if (casts_to(node, ElementType::kBool) && may_come_to_follow(node, shapes, truncates))
    return decline("runtime-optimizer", "ONNX Runtime would skip the Cast to int32 before a Cast to bool");
  return std::nullopt;
}

}  // namespace

std::optional<Refusal> find_runtime_fault(const Node& node, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  if (is_range_over_sizes(node)) {
    return decline("runtime-inference",
                   "ONNX Runtime may not load an int32 Range over sizes. -O computes it ahead if they are "
                   "fixed, as by --dim");
  }
  if (std::optional<Refusal> refusal = find_bad_pair(node, shapes, ranges)) return refusal;
  if (!is_cast(node)) return std::nullopt;
  // This Cast may be all that parts a pair.
  for (const Use& use : node.output(0)->uses()) {
    if (!use.node) continue;
    if (std::optional<Refusal> refusal = find_bad_pair(*use.node, shapes, ranges)) return refusal;
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
