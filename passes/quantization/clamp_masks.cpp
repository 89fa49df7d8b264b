// A mask of the lowest float gives a quantizer a range in which every score rounds to 0. One of -100 hides as
// much.
//
//   p = Softmax(scores + m * -3.4e38)   =>   p = Softmax(scores + m * -100)
#include <algorithm>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/operators/kinds.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

constexpr double kHighestMask = -1e4;
constexpr double kClampedMask = -100;

/// Null unless it has numbers of a mask.
TensorPtr clamped(const TensorPtr& tensor) {
  if (!tensor || !float_range(tensor->type) || !has_stored_numbers(*tensor)) return nullptr;
  std::vector<double> numbers = unpack_numbers(*tensor);
  const auto is_mask = [](double number) { return number <= kHighestMask; };
  if (std::ranges::none_of(numbers, is_mask)) return nullptr;
  std::ranges::replace_if(numbers, is_mask, kClampedMask);
  return make_floating_tensor(tensor->type, tensor->dims, numbers);
}

/// Whether it plausibly holds only 0 and 1: it comes from integers, booleans or an input, by moves and
/// `1 - x`.
bool is_switch(const Value* value, ShapeAnalysis& shapes, int depth = 16) {
  if (!value || depth == 0) return false;
  const Node* node = value->producer();
  if (!node) return value->is_graph_input();
  if (node->is("Sub"))
    return constant_number(node->input(0)) == 1 && is_switch(node->input(1), shapes, depth - 1);
  if (node->is("Cast") && node->input(0) && !is_floating(shapes.element_type(*node->input(0)))) return true;
  return (node->is("Cast") || moved_inputs(*node) == Dims{0}) && is_switch(node->input(0), shapes, depth - 1);
}

/// Whether the node hands on the size of the mask that it gets in that input. A Mul may only switch it off.
bool keeps_mask(const Node& node, size_t index, ShapeAnalysis& shapes) {
  if (node.is("Mul")) return is_switch(node.input(1 - index), shapes);
  return !moved_inputs(node).empty() ||
         node.is_one_of({"Add", "Cast", "ConstantOfShape", "Max", "Min", "Sum"});
}

/// Whether the node's results reach nothing but Softmaxes, and are neither compared nor scaled on the way. A
/// product that is added to nothing is a temperature.
bool only_feeds_softmax(const Node& node, std::set<const Node*>& seen, ShapeAnalysis& shapes) {
  constexpr size_t kMostNodes = 1000;
  if (!seen.insert(&node).second) return true;
  if (seen.size() > kMostNodes) return false;
  const auto leads_there = [&](const Use& use) {
    if (!use.node || use.node->is("Softmax")) return use.node && !node.is("Mul");
    return use.node->is("Shape") ||
           (keeps_mask(*use.node, use.index, shapes) && only_feeds_softmax(*use.node, seen, shapes));
  };
  return std::ranges::all_of(node.outputs(), [&](const Value* output) {
    return !output || (!output->is_graph_output() && std::ranges::all_of(output->uses(), leads_there));
  });
}

Outcome clamp_masks(const Node& node, Context& context) {
  Builder builder(node);
  NewNode twin = builder.clone_and_replace(node);
  bool has_mask = false;
  bool is_kept = true;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const TensorPtr mask = clamped(constant_of(node.input(i)));
    if (!mask) continue;
    twin.inputs[i] = builder.constant(mask, "mask");
    has_mask = true;
    is_kept = is_kept && keeps_mask(node, i, context.shapes);
  }
  if (const TensorPtr mask = clamped(node.attribute_or<TensorPtr>("value", nullptr).value_or(nullptr))) {
    set_attribute(twin, "value", mask);
    has_mask = true;
  }
  if (!has_mask) return kNotACandidate;
  if (std::set<const Node*> seen; !is_kept || !only_feeds_softmax(node, seen, context.shapes))
    return decline("not-a-mask",
                   "it may be a factor, or its result is scaled or read by more than a Softmax");
  builder.add(std::move(twin));
  return builder.finish("masks with -100");
}

}  // namespace

Pass clamp_masks_pass() {
  return with_one_rule({.name = "clamp-masks",
                        .summary = "Raise the masks of a Softmax to -100, ahead of quantization",
                        .fidelity = Fidelity::kLossy},
                       clamp_masks, {"Add", "ConstantOfShape", "Expand", "Max", "Mul", "Trilu", "Where"});
}

}  // namespace onnx_rewrite
