// A run of nodes that keep the order of the elements becomes one, or none.
//
//   y = Reshape(Squeeze(x, [0]), [2, -1])   =>   y = Reshape(x, [2, -1])
//
// The result has to run wherever the original does, so also where a dynamic dimension is 0.
#include <algorithm>
#include <utility>

#include "analysis/operators/axes.h"
#include "analysis/operators/kinds.h"
#include "analysis/shapes/shapes.h"
#include "ops/builders.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::simplify_rules {
namespace {

bool moves_only_unit_axes(const Node& transpose, ShapeAnalysis& shapes) {
  std::optional<std::vector<int64_t>> order = permutation_of(transpose, shapes);
  if (!order) return false;
  std::erase_if(*order, [&](int64_t axis) { return shapes.static_dim(*transpose.input(0), axis) == 1; });
  return std::ranges::is_sorted(*order);
}

bool changes_only_shape(const Node& node, ShapeAnalysis& shapes) {
  return node.is("Transpose") ? moves_only_unit_axes(node, shapes)
                              : only_reshapes(node) && !node.is("Identity");
}

/// The axes of length 1 without which `longer` is `shorter`.
std::optional<std::vector<int64_t>> extra_unit_axes(const Shape& longer, const Shape& shorter) {
  std::vector<int64_t> axes;
  auto next = shorter.begin();
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (next != shorter.end() && is_same(longer[axis], *next)) {
      ++next;
    } else if (longer[axis].number() == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == shorter.end() ? std::optional(axes) : std::nullopt;
}

/// A zero in the target copies a dimension of the input, which `source` then has to share.
bool target_suits(const Node& reshape, const Value& source, ShapeAnalysis& shapes) {
  if (!reshape.is("Reshape") || !reshape.input(1)) return false;
  if (reshape.attribute_or<int64_t>("allowzero", 0).value_or(0) != 0) return true;
  const std::optional<std::vector<Dim>>& target = shapes.of(*reshape.input(1)).contents;
  if (!target) return false;
  for (int64_t axis = 0; axis < std::ssize(*target); ++axis) {
    const Interval bounds = (*target)[axis].bounds();
    const bool may_be_zero = bounds.low <= 0 && bounds.high >= 0;
    if (may_be_zero && !shapes.same_dim(*reshape.input(0), axis, source, axis)) return false;
  }
  return true;
}

/// A constant target that gives `source` this shape. Reshape cannot work out a -1 beside a size of 0.
std::optional<std::vector<int64_t>> constant_target(const Shape& shape, const Value& source,
                                                    ShapeAnalysis& shapes) {
  std::vector<int64_t> target;
  bool may_copy_zero = false;
  for (const Dim& dim : shape) {
    if (dim.number() > 0) {
      target.push_back(*dim.number());
    } else if (is_same(dim, shapes.dim(source, std::ssize(target)))) {
      target.push_back(0);
      may_copy_zero = may_copy_zero || dim.bounds().low < 1;
    } else {
      target.push_back(-1);
    }
  }
  return std::ranges::count(target, -1) <= (may_copy_zero ? 0 : 1) ? std::optional(target) : std::nullopt;
}

/// Reshape took float8 two opsets before Squeeze and Unsqueeze.
bool can_squeeze(ElementType type, int64_t opset) {
  return opset >= 21 || !is_floating(type) || bit_width(type) > 8;
}

std::optional<NewNode> one_step_from(const Value& source, Builder& builder, ShapeAnalysis& shapes) {
  const Node& node = builder.subject();
  if (target_suits(node, source, shapes))
    return NewNode{.op = "Reshape", .inputs = {&source, node.input(1)}, .attributes = node.attributes()};
  const std::optional<Shape>& before = shapes.of(source).shape;
  const std::optional<Shape>& after = shapes.of(*node.output(0)).shape;
  if (!after) return std::nullopt;
  if (before && can_squeeze(shapes.element_type(source), builder.opset())) {
    if (const auto axes = extra_unit_axes(*after, *before)) return unsqueeze_node(builder, &source, *axes);
    if (const auto axes = extra_unit_axes(*before, *after)) return squeeze_node(builder, &source, *axes);
  }
  const auto target = constant_target(*after, source, shapes);
  if (!target) return std::nullopt;
  return NewNode{.op = "Reshape", .inputs = {&source, builder.integers(*target, "shape")}};
}

/// Ascending, and each once. Nothing unless they are given, and counted from the front.
std::optional<std::vector<int64_t>> sorted_axes(const Node& node) {
  std::optional<std::vector<int64_t>> axes = constant_axes(node);
  if (!axes || axes->empty()) return std::nullopt;
  std::ranges::sort(*axes);
  axes->erase(std::ranges::unique(*axes).begin(), axes->end());
  constexpr int64_t kBeyondAnyRank = 1 << 20;
  return axes->front() >= 0 && axes->back() < kBeyondAnyRank ? axes : std::nullopt;
}

}  // namespace

Outcome merge_reshapes(const Node& node, Context& context) {
  ShapeAnalysis& shapes = context.shapes;
  const Node* earlier = node.input(0)->producer();
  if (!earlier || !changes_only_shape(*earlier, shapes) || !changes_only_shape(node, shapes))
    return kNotACandidate;
  const Value& source = *earlier->input(0);
  if (have_same_shape(source, *node.output(0), shapes)) return cancel(node, *earlier);
  if (auto refusal = find_broken_idiom(node, context.idioms); refusal && node.is("Unsqueeze"))
    return *refusal;
  Builder builder(node);
  std::optional<NewNode> replacement = one_step_from(source, builder, shapes);
  if (replacement) return replace_with(builder, *std::move(replacement), merged_with(*earlier));
  return decline("dynamic-shape",
                 "no one Reshape is known to do what it and the {} '{}' do at every size. Pin the sizes with "
                 "--input-shape or --dim",
                 earlier->op().name, earlier->label());
}

/// Needs no rank, which a function's values lack.
Outcome merge_axis_lists(const Node& node, Context& context) {
  const bool adds = node.is("Unsqueeze");
  if (const Node* opposite = producer_if(node.input(0), adds ? "Squeeze" : "Unsqueeze")) {
    const auto axes = constant_axes(node);
    if (axes && !axes->empty() && axes == constant_axes(*opposite)) return cancel(node, *opposite);
  }
  const Node* earlier = producer_if(node.input(0), node.op().name);
  if (!earlier) return kNotACandidate;
  if (auto refusal = find_broken_idiom(node, context.idioms)) return *refusal;
  const auto of_highest_rank = sorted_axes(adds ? node : *earlier);
  const auto of_middle_rank = sorted_axes(adds ? *earlier : node);
  if (!of_highest_rank || !of_middle_rank) return kNotACandidate;
  std::vector<int64_t> axes = *of_highest_rank;
  for (int64_t axis : *of_middle_rank) {
    for (const int64_t skipped : *of_highest_rank) axis += skipped <= axis ? 1 : 0;
    axes.push_back(axis);
  }
  std::ranges::sort(axes);
  Builder builder(node);
  return replace_with(builder, (adds ? unsqueeze_node : squeeze_node)(builder, earlier->input(0), axes),
                      merged_with(*earlier));
}

}  // namespace onnx_rewrite::simplify_rules
