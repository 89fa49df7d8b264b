// Concats with empty parts, of other Concats, or of all that a Split gave.
//
//   y = Concat(Concat(a, b), empty, c)   =>   y = Concat(a, b, c)
#include <algorithm>
#include <utility>

#include "analysis/operators/axes.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// Before opset 4 a Concat may lack the attribute, and then has another default than Split.
std::optional<int64_t> joined_axis(const Node& node) {
  return node.attribute_or<int64_t>("axis", node.is("Split") ? 0 : 1);
}

bool share_axis(const Node& concat, const Node& other, ShapeAnalysis& shapes) {
  const std::optional<int64_t> first = joined_axis(concat);
  const std::optional<int64_t> second = joined_axis(other);
  if (!first || !second) return false;
  if (first == second) return true;
  const std::optional<int64_t> axis = axis_from_front(*first, *concat.output(0), shapes);
  return axis && axis == axis_from_front(*second, *concat.output(0), shapes);
}

Patch with_parts(const Node& concat, const std::vector<const Value*>& parts, std::string description) {
  if (parts.size() == 1) return bypass(concat, *parts.front());
  Builder builder(concat);
  NewNode replacement = builder.clone_and_replace(concat);
  replacement.inputs.assign(parts.begin(), parts.end());
  return replace_with(builder, std::move(replacement), std::move(description));
}

}  // namespace

Outcome drop_empty_parts(const Node& node, Context& context) {
  const std::optional<int64_t> axis = joined_axis(node);
  if (!axis) return kNotACandidate;
  std::vector<const Value*> parts(node.inputs().begin(), node.inputs().end());
  const size_t dropped = std::erase_if(
      parts, [&](const Value* part) { return !part || context.shapes.static_dim(*part, *axis) == 0; });
  if (dropped == 0 || parts.empty()) return kNotACandidate;
  return with_parts(node, parts, "lost its empty inputs");
}

Outcome drop_rejoined_split(const Node& node, Context& context) {
  const Node* split = producer_if(node.input(0), "Split");
  if (!split || !std::ranges::equal(split->outputs(), node.inputs()) ||
      !share_axis(node, *split, context.shapes))
    return kNotACandidate;
  return cancel(node, *split);
}

/// Stays within --max-inputs even where input-tree is off, since an earlier run may have built the tree.
Outcome merge_concats(const Node& node, Context& context) {
  if (context.options.bindings) return kNotACandidate;
  std::vector<const Value*> parts;
  size_t width = node.inputs().size();
  const Node* merged = nullptr;
  for (const Value* part : node.inputs()) {
    const Node* inner = producer_if(part, "Concat");
    if (inner && has_one_reader(*part) && &inner->graph() == &node.graph() &&
        width + inner->inputs().size() - 1 <= context.options.max_inputs &&
        share_axis(node, *inner, context.shapes)) {
      parts.insert(parts.end(), inner->inputs().begin(), inner->inputs().end());
      width += inner->inputs().size() - 1;
      merged = inner;
    } else {
      parts.push_back(part);
    }
  }
  if (!merged || std::ranges::count(parts, nullptr) > 0) return kNotACandidate;
  return with_parts(node, parts, merged_with(*merged));
}

}  // namespace onnx_rewrite::simplify_rules
