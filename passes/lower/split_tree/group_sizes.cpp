#include "passes/lower/split_tree/group_sizes.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace onnx_rewrite {
namespace {

using Kind = SplitParts::Kind;

template <typename Measure>
std::vector<int64_t> per_child(const Branch& branch, const Measure& measure) {
  std::vector<int64_t> values;
  values.reserve(branch.children.size());
  for (const Branch& child : branch.children)
    values.push_back(static_cast<int64_t>(std::invoke(measure, child)));
  return values;
}

/// The subject's axis as a scalar, even where a function's caller chooses it.
Operand axis_operand(Builder& builder) {
  const Node& split = builder.subject();
  if (const auto axis = split.attribute_or<int64_t>("axis", 0)) return builder.integer(*axis, "axis");
  return builder.call("Constant", {}, {{"value_int", split.attribute("axis")->value}});
}

}  // namespace

GroupSizes::GroupSizes(Builder& builder, const SplitParts& parts, bool is_even)
    : builder_(builder), parts_(parts), is_even_(is_even) {
  if (!is_even && (parts.kind == Kind::kEqual || parts.kind == Kind::kLastSmaller)) add_part_length();
}

void GroupSizes::attach(const Branch& branch, NewNode& split) {
  if (is_even_) return;
  if (parts_.kind != Kind::kKnown) {
    split.inputs.push_back(parts_.kind == Kind::kFromInput ? from_input(branch) : from_part_length(branch));
    return;
  }
  const std::vector<int64_t> sizes = per_child(branch, [&](const Branch& child) {
    const auto group = std::span(parts_.sizes).subspan(child.begin, child.leaf_count());
    return std::reduce(group.begin(), group.end());
  });
  set_split_sizes(builder_, split, sizes);
}

void GroupSizes::add_part_length() {
  const Node& split = builder_.subject();
  const int64_t count = std::ssize(split.outputs());
  const Operand length =
      builder_.call("Gather", {builder_.call("Shape", {split.input(0)}), axis_operand(builder_)});
  const Operand parts = builder_.integer(count, "parts");
  if (parts_.kind == Kind::kEqual) {
    part_length_ = builder_.call("Div", {length, parts});
    return;
  }
  part_length_ =
      builder_.call("Div", {builder_.call("Add", {length, builder_.integer(count - 1, "round_up")}), parts});
  shortfall_ = builder_.call("Sub", {builder_.call("Mul", {part_length_, parts}), length});
}

Operand GroupSizes::from_part_length(const Branch& branch) {
  const Operand counts = builder_.integers(per_child(branch, &Branch::leaf_count), "part_counts");
  const Operand sizes = builder_.call("Mul", {part_length_, counts});
  if (parts_.kind == Kind::kEqual || branch.end != builder_.subject().outputs().size()) return sizes;
  const Operand is_last = builder_.integers(
      per_child(branch, [&](const Branch& child) { return child.end == branch.end; }), "is_last");
  return builder_.call("Sub", {sizes, builder_.call("Mul", {shortfall_, is_last})});
}

Operand GroupSizes::from_input(const Branch& branch) {
  const Value* sizes = builder_.subject().input(1);
  const Operand begins = builder_.integers(per_child(branch, &Branch::begin), "first_parts");
  if (std::ranges::all_of(branch.children, &Branch::is_leaf)) return builder_.call("Gather", {sizes, begins});
  if (!offsets_) {
    const Operand ends = builder_.call("CumSum", {sizes, builder_.integer(0, "axis")});
    offsets_ = builder_.call("Concat", {builder_.integers(std::vector<int64_t>{0}, "start"), ends},
                             {{"axis", int64_t{0}}});
  }
  const Operand ends = builder_.integers(per_child(branch, &Branch::end), "part_ends");
  return builder_.call(
      "Sub", {builder_.call("Gather", {*offsets_, ends}), builder_.call("Gather", {*offsets_, begins})});
}

}  // namespace onnx_rewrite
