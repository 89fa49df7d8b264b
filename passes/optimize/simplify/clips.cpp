// A run of Relu and Clip becomes one Clip.
//
//   y = Clip(Relu(x), -1, 6)   =>   y = Clip(x, 0, 6)
#include <algorithm>
#include <cmath>

#include "analysis/constants/constants.h"
#include "ir/floats.h"
#include "ops/builders.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// A Clip without a bound still turns an infinity into the type's largest number.
std::optional<double> clip_bound(const Node& clip, std::string_view name, size_t input, double fallback) {
  if (clip.attribute(name)) return clip.attribute_or<float>(name, 0);
  return clip.input(input) ? constant_number(clip.input(input)) : fallback;
}

std::optional<Interval> clipped_range(const Node& node, ElementType type) {
  if (node.is("Relu")) return Interval{.low = 0};
  const double largest = float_range(type)->largest;
  const std::optional<double> low = clip_bound(node, "min", 1, -largest);
  const std::optional<double> high = clip_bound(node, "max", 2, largest);
  const auto is_plain = [](std::optional<double> bound) {
    return bound && !std::isnan(*bound) && (*bound != 0 || !std::signbit(*bound));
  };
  return is_plain(low) && is_plain(high) ? std::optional(Interval{*low, *high}) : std::nullopt;
}

}  // namespace

Outcome merge_clips(const Node& node, Context& context) {
  const Node* earlier = producer_if(node.input(0), "Clip");
  if (!earlier) earlier = producer_if(node.input(0), "Relu");
  if (!earlier || !has_one_reader(*node.input(0))) return kNotACandidate;
  Builder builder(node);
  const ElementType type = context.shapes.element_type(*node.input(0));
  const bool has_float_attributes = builder.opset() < 11;
  if (!can_clip(type, builder.opset()) || (has_float_attributes && type != ElementType::kFloat))
    return kNotACandidate;
  const std::optional<Interval> first = clipped_range(*earlier, type);
  const std::optional<Interval> second = clipped_range(node, type);
  if (!first || !second) return kNotACandidate;
  const double low = std::max(first->low, second->low);
  const double high = std::min(first->high, second->high);
  if (low >= high) return kNotACandidate;
  return replace_with(builder, clip_node(builder, earlier->input(0), type, low, high), merged_with(*earlier));
}

}  // namespace onnx_rewrite::simplify_rules
