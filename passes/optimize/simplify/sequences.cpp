// Sequences that are built only to be taken apart again.
//
//   s = SplitToSequence(x, 2);  a = SequenceAt(s, 0);  b = SequenceAt(s, 1)   =>   a, b = Split(x, [2, 2])
#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/constants/constants.h"
#include "ops/slice.h"
#include "ops/split.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

std::optional<size_t> position_taken(const Node& at, size_t length) {
  const auto written = constant_integers(at.input(1));
  if (!written || written->size() != 1) return std::nullopt;
  const int64_t position = written->front() + (written->front() < 0 ? static_cast<int64_t>(length) : 0);
  return position >= 0 && std::cmp_less(position, length) ? std::optional<size_t>(position) : std::nullopt;
}

std::optional<std::vector<int64_t>> sequence_part_sizes(const Node& split, int64_t axis,
                                                        ShapeAnalysis& shapes) {
  constexpr int64_t kMostParts = 4096;
  auto written = split.input(1) ? constant_integers(split.input(1)) : std::vector<int64_t>{1};
  const auto is_implausible = [](int64_t size) {
    return size < 0 || size > std::numeric_limits<int32_t>::max();
  };
  if (!written || std::ranges::any_of(*written, is_implausible)) return std::nullopt;
  if (split.input(1) && shapes.rank(*split.input(1)) == 1) return written;
  const int64_t length = shapes.static_dim(*split.input(0), axis).value_or(0);
  if (written->size() != 1 || written->front() < 1 || length / written->front() > kMostParts)
    return std::nullopt;
  std::vector<int64_t> sizes(length / written->front(), written->front());
  if (length % written->front() != 0) sizes.push_back(length % written->front());
  return sizes;
}

/// The SequenceAt that takes each part, or null. Nothing if the sequence has any other reader.
std::optional<std::vector<const Node*>> takers_of(const Value& sequence, size_t length) {
  std::vector<const Node*> takers(length);
  for (const auto& [reader, index] : sequence.uses()) {
    if (!reader || !reader->is("SequenceAt") || &reader->graph() != &sequence.graph() || !reader->output(0))
      return std::nullopt;
    const std::optional<size_t> position = position_taken(*reader, length);
    if (!position || std::exchange(takers[*position], reader)) return std::nullopt;
  }
  return takers;
}

/// A Slice for each part that is read, or a Gather where the parts lose their axis.
Patch as_single_parts(const Node& split, int64_t axis, const std::vector<int64_t>& sizes,
                      const std::vector<const Node*>& takers, bool keeps_axis) {
  Builder builder(split);
  int64_t end = 0;
  for (size_t i = 0; i < takers.size(); ++i) {
    const int64_t start = std::exchange(end, end + sizes[i]);
    if (!takers[i]) continue;
    builder.remove(*takers[i]);
    NewNode part{.op = "Gather", .inputs = {split.input(0)}, .attributes = {{"axis", axis}}};
    if (keeps_axis) {
      part = slice_node(builder, split.input(0), {{axis, {start, end}}});
    } else {
      part.inputs.push_back(builder.integer(start, "index"));
    }
    part.outputs = {takers[i]->output(0)};
    part.replaces = takers[i];
    builder.add(std::move(part));
  }
  return builder.finish(
      fmt::format("became a {} for each part that is read", keeps_axis ? "Slice" : "Gather"));
}

Patch as_split(const Node& split, int64_t axis, const std::vector<int64_t>& sizes,
               const std::vector<const Node*>& takers) {
  Builder builder(split);
  NewNode replacement{
      .op = "Split", .inputs = {split.input(0)}, .attributes = {{"axis", axis}}, .replaces = &split};
  set_split_sizes(builder, replacement, sizes);
  for (const Node* taker : takers) {
    if (taker) builder.remove(*taker);
    replacement.outputs.push_back(taker ? taker->output(0) : builder.fresh("unused"));
  }
  builder.add(std::move(replacement));
  return builder.finish("became a Split");
}

}  // namespace

Outcome pick_from_constructed(const Node& node, Context& /*context*/) {
  const Node* construct = producer_if(node.input(0), "SequenceConstruct");
  const auto position = construct ? position_taken(node, construct->inputs().size()) : std::nullopt;
  if (!position || !construct->input(*position)) return kNotACandidate;
  return bypass(node, *construct->input(*position), "the element that it takes is known");
}

Outcome concat_constructed(const Node& node, Context& context) {
  const Node* construct = producer_if(node.input(0), "SequenceConstruct");
  if (!construct || node.attribute_or<int64_t>("new_axis", 0) != 0 || !node.attribute("axis") ||
      construct->inputs().size() > context.options.max_inputs) {
    return kNotACandidate;
  }
  Builder builder(node);
  return replace_with(builder,
                      {.op = "Concat",
                       .inputs = Operands(construct->inputs().begin(), construct->inputs().end()),
                       .attributes = {*node.attribute("axis")}},
                      merged_with(*construct));
}

Outcome split_without_sequence(const Node& node, Context& context) {
  const std::optional<int64_t> axis = node.attribute_or<int64_t>("axis", 0);
  const std::optional<int64_t> keeps_axis = node.attribute_or<int64_t>("keepdims", 1);
  // Runtimes differ on whether `keepdims` counts beside given sizes.
  if (!axis || !keeps_axis || (keeps_axis == 0 && node.input(1))) return kNotACandidate;
  const auto sizes = sequence_part_sizes(node, *axis, context.shapes);
  const auto takers = sizes ? takers_of(*node.output(0), sizes->size()) : std::nullopt;
  if (!takers) return kNotACandidate;
  // Also where split-tree is off, since an earlier run may have established the limit.
  if (keeps_axis == 0 || sizes->size() > context.options.max_outputs)
    return as_single_parts(node, *axis, *sizes, *takers, keeps_axis != 0);
  return as_split(node, *axis, *sizes, *takers);
}

}  // namespace onnx_rewrite::simplify_rules
