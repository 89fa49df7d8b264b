// A mask of the lowest float gives a quantizer a range in which every score rounds to 0. One of -100 hides as
// much.
//
//   p = Softmax(scores + m * -3.4e38)   =>   p = Softmax(scores + m * -100)
#include <algorithm>
#include <set>

#include "analysis/constants.h"
#include "analysis/moves.h"
#include "analysis/quantization/stored_numbers.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"
#include "rewrite/simple_patches.h"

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

/// Whether the node's results reach nothing but Softmaxes, and are not compared on the way.
bool only_feeds_softmax(const Node& node, std::set<const Node*>& seen) {
  constexpr size_t kMostNodes = 1000;
  if (node.is("Softmax") || !seen.insert(&node).second) return true;
  const bool passes_on = !moved_inputs(node).empty() ||
                         node.is_one_of({"Add", "Cast", "ConstantOfShape", "Max", "Min", "Mul", "Sum"});
  if (!passes_on || seen.size() > kMostNodes) return false;
  const auto leads_there = [&](const Use& use) {
    return use.node && (use.node->is("Shape") || only_feeds_softmax(*use.node, seen));
  };
  return std::ranges::all_of(node.outputs(), [&](const Value* output) {
    return !output || (!output->is_graph_output() && std::ranges::all_of(output->uses(), leads_there));
  });
}

Outcome clamp_masks(const Node& node, Context& /*context*/) {
  Builder builder(node);
  NewNode twin = builder.clone_and_replace(node);
  bool has_mask = false;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const TensorPtr mask = clamped(constant_of(node.input(i)));
    if (mask) twin.inputs[i] = builder.constant(mask, "mask");
    has_mask |= mask != nullptr;
  }
  if (const TensorPtr mask = clamped(node.attribute_or<TensorPtr>("value", nullptr).value_or(nullptr))) {
    set_attribute(twin, "value", mask);
    has_mask = true;
  }
  if (!has_mask) return kNotACandidate;
  if (std::set<const Node*> seen; !only_feeds_softmax(node, seen))
    return decline("not-a-mask", "its result is also read in other ways than by a Softmax");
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
