//   Reshape(x[B,S,384], [B,S,12,32])   =>   Reshape(x, [0,0,12,32])
//   Reshape(x[B,S,384], [B*S,384])     =>   Reshape(x, [-1,384])
//   Expand(x[B,1,S], [B,4,S])          =>   Expand(x, [1,4,1])
#include "passes/optimize/fold_constants/targets.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "rewrite/builder.h"

namespace onnx_rewrite::fold {
namespace {

/// In the form without `allowzero`. A -1 is brought in only beside sizes that are never 0: beside a 0 it
/// could stand for anything, and runtimes refuse it.
std::optional<Dims> reshape_target(std::span<const Dim> target, const Shape& data, bool zero_is_zero) {
  const auto is_positive = [](const Dim& entry) { return entry.bounds().low >= 1; };
  const auto is_copy = [&](size_t axis) { return axis < data.size() && is_same(target[axis], data[axis]); };
  Dims entries;
  std::vector<size_t> open;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    const std::optional<int64_t> number = target[axis].number();
    if (number == 0 && zero_is_zero && !is_copy(axis)) return std::nullopt;
    if (!number && !is_copy(axis)) open.push_back(axis);
    entries.push_back(number.value_or(0));
  }
  // Where 0 and -1 both do, -1 holds whatever the data's layout, so that Reshapes in a row can merge.
  const auto is_computed = [](const Dim& entry) { return !entry.number(); };
  const bool has_choice = open.empty();
  if (has_choice && std::ranges::count_if(target, is_computed) == 1)
    open.push_back(std::ranges::find_if(target, is_computed) - target.begin());
  if (open.size() == 1 && std::ranges::all_of(target.first(open[0]), is_positive) &&
      std::ranges::all_of(target.subspan(open[0] + 1), is_positive)) {
    entries[open[0]] = -1;
    return entries;
  }
  return has_choice ? std::optional(entries) : std::nullopt;
}

std::optional<Dims> expand_target(std::span<const Dim> target, const Shape& data) {
  Dims entries;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    const size_t from_end = target.size() - axis;
    const bool has_that_size = from_end <= data.size() && is_same(target[axis], data[data.size() - from_end]);
    if (!target[axis].number() && !has_that_size) return std::nullopt;
    entries.push_back(target[axis].number().value_or(1));
  }
  return entries;
}

}  // namespace

Outcome fix_target(const Node& node, ShapeAnalysis& shapes) {
  const Shape data = shapes.of(*node.input(0)).shape.value_or(Shape());
  const Facts& target = shapes.of(*node.input(1));
  const std::optional<int64_t> allowzero = node.attribute_or<int64_t>("allowzero", 0);
  if (!target.contents || target.shape->size() != 1 || !allowzero) return kNotACandidate;
  const std::optional<Dims> entries = node.is("Expand")
                                          ? expand_target(*target.contents, data)
                                          : reshape_target(*target.contents, data, *allowzero != 0);
  if (!entries)
    return decline("dynamic-target", "no constant target gives its shape for every size of the inputs");

  Builder builder(node);
  NewNode replacement = builder.clone_and_replace(node);
  replacement.inputs[1] = builder.integers(*entries, "shape");
  erase_attribute(replacement, "allowzero");
  builder.add(std::move(replacement));
  builder.replace_weights();
  return builder.finish(fmt::format("got the constant target [{}]", fmt::join(*entries, ",")));
}

}  // namespace onnx_rewrite::fold
