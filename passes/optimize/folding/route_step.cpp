#include "passes/optimize/folding/route_step.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "ops/split.h"
#include "passes/optimize/folding/parameters.h"

namespace onnx_rewrite {
namespace {

using Integers = std::vector<int64_t>;
using PartialDims = std::vector<std::optional<int64_t>>;

/// As `listed_integers`, and the list may also be computed from static sizes.
std::optional<Integers> integer_list(const Node& node, std::string_view attribute, size_t input,
                                     ShapeAnalysis& shapes) {
  if (auto listed = listed_integers(node, attribute, input); listed || !node.input(input)) return listed;
  return known_numbers(shapes.of(*node.input(input)).contents);
}

Refusal dynamic_route(const Node& node) {
  return decline("dynamic-route", "which channels go through the {} '{}' is known only at run time",
                 node.op().name, node.label());
}

Refusal mixes_channels(const Node& node) {
  return decline("mixes-channels",
                 "the {} '{}' is not known to keep the layer's channels on an axis of their own",
                 node.op().name, node.label());
}

ChannelSpan part_of(ChannelSpan whole, int64_t offset, int64_t count) {
  whole.first += offset;
  whole.axis.count = count;
  return whole;
}

OrRefusal<std::vector<ChannelSpan>> through_split(const Node& split, const ChannelSpan& input,
                                                  ShapeAnalysis& shapes) {
  const OrRefusal<SplitParts> parts = read_split_parts(split, shapes);
  const std::optional<int64_t> axis = split.attribute_or<int64_t>("axis", 0);
  if (!parts || parts->kind == SplitParts::Kind::kFromInput || !axis || !input.axis.is(*axis).has_value())
    return dynamic_route(split);
  if (!*input.axis.is(*axis)) {
    return decline("overlapping-channels",
                   "the Split '{}' cuts along another axis, so its parts share their channels",
                   split.label());
  }
  const Integers sizes = parts->kind == SplitParts::Kind::kKnown
                             ? parts->sizes
                             : rounded_up_parts(input.axis.count, std::ssize(split.outputs()));
  if (sizes.back() < 0 || std::reduce(sizes.begin(), sizes.end()) != input.axis.count)
    return decline("malformed", "the sizes of the Split '{}' do not add up to {}", split.label(),
                   input.axis.count);
  std::vector<ChannelSpan> spans;
  spans.reserve(sizes.size());
  int64_t offset = 0;
  for (const int64_t size : sizes)
    spans.push_back(part_of(input, std::exchange(offset, offset + size), size));
  return spans;
}

OrRefusal<ChannelSpan> through_slice(const Node& slice, const ChannelSpan& input, ShapeAnalysis& shapes) {
  const std::optional<Integers> starts = integer_list(slice, "starts", 1, shapes);
  const std::optional<Integers> ends = integer_list(slice, "ends", 2, shapes);
  const std::optional<Integers> axes = integer_list(slice, "axes", 3, shapes);
  const std::optional<Integers> steps = integer_list(slice, "steps", 4, shapes);
  if (!starts || !ends || !axes || !steps) return dynamic_route(slice);
  const auto fits = [&](const Integers& list) { return list.empty() || list.size() == starts->size(); };
  if (ends->size() != starts->size() || !fits(*axes) || !fits(*steps))
    return decline("malformed", "the lists of the Slice '{}' differ in length", slice.label());
  const int64_t count = input.axis.count;
  const auto clamp = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + count : index, 0, count);
  };
  for (int64_t i = 0; i < std::ssize(*starts); ++i) {
    const std::optional<bool> cuts_channels = input.axis.is(axes->empty() ? i : (*axes)[i]);
    if (!cuts_channels.has_value()) return dynamic_route(slice);
    if (!*cuts_channels) continue;
    if (!steps->empty() && (*steps)[i] != 1)
      return decline("strided-slice", "the Slice '{}' takes channels in steps of {}", slice.label(),
                     (*steps)[i]);
    const int64_t start = clamp((*starts)[i]);
    return part_of(input, start, std::max<int64_t>(0, clamp((*ends)[i]) - start));
  }
  return input;
}

/// Squeeze and Unsqueeze with stated axes, which need no dimension to be known.
OrRefusal<ChannelSpan> through_unit_axes(const Node& node, Integers axes, ChannelSpan span) {
  const bool adds = node.is("Unsqueeze");
  const int64_t rank = *span.axis.rank + (adds ? std::ssize(axes) : -std::ssize(axes));
  for (int64_t& axis : axes) axis += axis < 0 ? std::max(rank, *span.axis.rank) : 0;
  std::ranges::sort(axes);
  const int64_t before = *span.axis.rank + span.axis.from_end();
  int64_t after = before;
  for (const int64_t axis : axes) {
    if (!adds && axis == before) return mixes_channels(node);
    if (adds && axis <= after) ++after;
    if (!adds && axis < before) --after;
  }
  if (after < 0 || after >= rank) return mixes_channels(node);
  span.axis.rank = rank;
  span.axis.trailing = rank - 1 - after;
  return span;
}

/// Reshape's target, with the entries that copy a dimension as 0. Empty if it is not constant.
Integers reshape_target(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Reshape") || node.attribute_or<int64_t>("allowzero", 0) != 0) return {};
  return integer_list(node, "shape", 1, shapes).value_or(Integers());
}

/// The product of the last `count` dimensions, if it is known.
std::optional<int64_t> trailing_size(const PartialDims& dims, int64_t count) {
  Dims known;
  for (const std::optional<int64_t>& dim : std::span(dims).last(count)) known.push_back(dim.value_or(-1));
  return element_count(known);
}

/// A reshaped value has the channels on an axis of their length, if as many elements lie before it or
/// behind it as did in the input.
OrRefusal<ChannelSpan> through_reshape(const Node& node, const ChannelSpan& span, ShapeAnalysis& shapes) {
  const Value& input = *node.input(0);
  const Value& output = *node.output(0);
  const Integers target = reshape_target(node, shapes);
  const int64_t rank = target.empty() ? shapes.rank(output).value_or(0) : std::ssize(target);
  PartialDims dims;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t stated = target.empty() ? -1 : target[axis];
    if (stated == 0 && span.axis.is(axis) == true) {
      dims.emplace_back(span.axis.count);
    } else {
      dims.push_back(stated > 0 ? stated : shapes.static_dim(output, axis));
    }
  }
  PartialDims behind;
  for (int64_t axis = -span.axis.trailing; axis < 0; ++axis) behind.push_back(shapes.static_dim(input, axis));
  const std::optional<int64_t> stride = trailing_size(behind, span.axis.trailing);
  const bool keeps_batch = rank >= 2 && span.axis.is(1) == true &&
                           ((!target.empty() && target[0] == 0) || shapes.same_dim(input, 0, output, 0));
  // Several axes qualify only for a single channel. Then the first after the batch is the usual one.
  for (int64_t i = 1; i <= rank; ++i) {
    const int64_t axis = i % rank;
    const int64_t trailing = rank - 1 - axis;
    const bool is_in_place =
        (keeps_batch && axis == 1) || (stride && stride == trailing_size(dims, trailing));
    if (is_in_place && dims[axis] == span.axis.count)
      return ChannelSpan{span.first, {span.axis.count, trailing, rank}};
  }
  return mixes_channels(node);
}

OrRefusal<ChannelSpan> through_one_output(const Node& node, const ChannelSpan& input, ShapeAnalysis& shapes) {
  if (node.is("Identity")) return input;
  if (node.is("Slice")) return through_slice(node, input, shapes);
  if (node.is("Squeeze") || node.is("Unsqueeze")) {
    const std::optional<Integers> axes = integer_list(node, "axes", 1, shapes);
    if (axes && !axes->empty() && input.axis.rank) return through_unit_axes(node, *axes, input);
  }
  return through_reshape(node, input, shapes);
}

}  // namespace

bool is_route(const Node& node) {
  return only_reshapes(node) || ((node.is("Split") || node.is("Slice")) && node.input(0));
}

OrRefusal<std::vector<ChannelSpan>> follow_channels(const Node& node, const ChannelSpan& input,
                                                    ShapeAnalysis& shapes) {
  if (node.is("Split")) return through_split(node, input, shapes);
  const OrRefusal<ChannelSpan> span = through_one_output(node, input, shapes);
  if (!span) return span.refusal();
  return std::vector{*span};
}

}  // namespace onnx_rewrite
