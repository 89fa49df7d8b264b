// Deformable convolution, as one GridSample and a Conv.
#include <algorithm>

#include "passes/lower/operators/blend.h"
#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

constexpr int64_t kFirstWithGridSample = 16;

Operand scaled_and_shifted(Replacement& to, Operand data, Operand scale, Operand shift) {
  return to.call("Add", {to.call("Mul", {data, scale}), shift});
}

void deform_conv_to_grid_sample(Replacement& to) {
  const Value& data = to.input(0);
  const Value& offsets = to.input(2);
  if (to.rank(data) != 4) return;
  const SlidingWindows windows = settled_windows(to);
  const ElementType type = to.type(data);
  const Extents image = to.extents(data);
  const Extents result = to.extents(offsets);
  const Dims kernel = to.dims(to.input(1));
  const int64_t taps = kernel[2] * kernel[3];
  const auto groups = to.attribute<int64_t>("offset_group", 1);
  const int64_t channels = kernel[1] * to.attribute<int64_t>("group", 1);
  if (groups < 1 || channels % groups != 0)
    refuse("malformed", "its offset_group does not divide its channels");
  const Operand pairs = to.reshape(&offsets, {-1, taps, 2, result[2], result[3]});
  Operands grid;
  for (const int64_t axis : {1, 0}) {
    const SlidingWindow& window = windows[axis];
    std::vector<double> in_kernel;
    for (const int64_t tap : counting(taps))
      in_kernel.push_back(
          static_cast<double>((axis == 0 ? tap / kernel[3] : tap % kernel[3]) * window.dilation -
                              window.pad_begin) +
          0.5);
    const Operand centres =
        scaled_and_shifted(to, to.positions(result[axis + 2], type, 1 - axis), to.scalar(window.stride, type),
                           to.reshape(to.list(in_kernel, type), {taps, 1, 1}));
    const Operand places =
        to.call("Add", {to.gather(pairs, to.scalar(axis, ElementType::kInt32), 2), centres});
    const Operand scale = to.call("Div", {to.scalar(2, type), to.scalar(image[axis + 2], type)});
    grid.push_back(to.reshape(scaled_and_shifted(to, places, scale, to.scalar(-1, type)),
                              {-1, result[2] * taps, result[3], 1}));
  }
  Operand samples = to.call(
      "GridSample", {to.reshape(&data, {-1, channels / groups, image[2], image[3]}), to.concat(grid, 3)});
  if (to.node.input(4))
    samples = to.call("Mul", {samples, to.reshape(&to.input(4), {-1, 1, result[2] * taps, result[3]})});
  NewNode conv{.op = "Conv",
               .inputs = {to.reshape(samples, {-1, channels * taps, result[2], result[3]}),
                          to.reshape(&to.input(1), {kernel[0], -1, 1, 1})},
               .attributes = {{"kernel_shape", Dims{1, 1}}, {"group", channels / kernel[1]}}};
  if (to.node.input(3)) conv.inputs.emplace_back(&to.input(3));
  to.give(to.call(std::move(conv)));
}

/// Clamped indices with unclamped weights are what `border` does.
void sample_with_grid(Replacement& to, const Sampling& blend) {
  to.require_opset(kFirstWithGridSample);
  const Value& sum = *to.node.output(0);
  const ElementType type = to.type(sum);
  const int64_t last = to.length(sum, -1);
  const int64_t columns = !blend.has_result_channels_last && blend.points % last == 0 ? last : 1;
  const auto normalized = [&](const Coordinate& coordinate, int64_t length) {
    Operand places = coordinate.source;
    if (const auto& part = coordinate.axis_and_index)
      places = to.slice(places, part->first, {part->second, part->second + 1});
    const double scale = length > 1 ? 2 / static_cast<double>(length - 1) : 0;
    return scaled_and_shifted(to, to.reshape(places, {blend.batch, blend.points / columns, columns, 1}),
                              to.scalar(scale, type), to.scalar(-1, type));
  };
  const Operand image =
      blend.has_image_channels_last
          ? to.transpose(to.reshape(blend.image, {blend.batch, blend.height, blend.width, blend.channels}),
                         {0, 3, 1, 2})
          : to.reshape(blend.image, {blend.batch, blend.channels, blend.height, blend.width});
  const Operand grid =
      to.concat({normalized(blend.column, blend.width), normalized(blend.row, blend.height)}, 3);
  const Operand samples = to.call("GridSample", {image, grid},
                                  {{"align_corners", int64_t{1}}, {"padding_mode", std::string("border")}});
  to.give(to.reshape(blend.has_result_channels_last ? to.transpose(samples, {0, 2, 3, 1}) : samples,
                     to.extents(sum)));
}

/// The rejected node is one of the blend's first, so the sum is sought among those that follow.
Outcome blend_to_grid_sample(const Node& node, Context& context) {
  constexpr size_t kMostVisited = 128;
  std::vector<const Node*> visited{&node};
  for (size_t i = 0; i < visited.size() && i < kMostVisited; ++i) {
    const Node& sum = *visited[i];
    if (const std::optional<Sampling> blend = find_blend(sum, context.shapes)) {
      return refusing_on_decline([&] {
        Replacement to(sum, context);
        sample_with_grid(to, *blend);
        return std::move(to).outcome();
      });
    }
    for (const Use& use : sum.output(0) ? sum.output(0)->uses() : std::span<const Use>()) {
      if (use.node && visited.size() < kMostVisited && std::ranges::count(visited, use.node) == 0)
        visited.push_back(use.node);
    }
  }
  return kNotACandidate;
}

}  // namespace

Rules deformable_rules() {
  return {
      lowering("deform-conv-to-grid-sample", "Write a DeformConv as a GridSample and a Conv",
               deform_conv_to_grid_sample, {"DeformConv"}, Fidelity::kRounding),
      region_lowering("blend-to-grid-sample", "Write four gathers and their bilinear blend as a GridSample",
                      blend_to_grid_sample, {"Cast", "GatherElements", "GatherND"})};
}

}  // namespace onnx_rewrite::lower
