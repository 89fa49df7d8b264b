// The lanes of the operators that move elements.
#include <algorithm>

#include "analysis/operators/axes.h"
#include "interface/resize/lane_finder.h"
#include "ir/elements.h"
#include "ops/slice.h"

namespace onnx_rewrite {
namespace {

void transpose_lanes(LaneFinder& node) {
  const auto permutation = permutation_of(node.view.node(), node.shapes);
  require(permutation.has_value());
  for (int64_t axis = 0; axis < std::ssize(*permutation); ++axis) node.add({{0, (*permutation)[axis]}}, axis);
}

void squeeze_lanes(LaneFinder& node) {
  const bool drops_all_ones = !node.view.list("axes", 1);
  const std::vector<size_t> axes = node.view.axes(1, node.rank());
  require(node.output_rank() >= 0 && !axes.empty());
  int64_t next = 0;
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    const bool is_dropped =
        drops_all_ones ? node.view.dim(0, axis).number() == 1 : std::ranges::count(axes, axis) > 0;
    if (!is_dropped) node.add({{0, axis}}, next++);
  }
}

void unsqueeze_lanes(LaneFinder& node) {
  const std::vector<size_t> axes = node.view.axes(1, node.output_rank());
  int64_t next = 0;
  for (int64_t axis = 0; axis < node.output_rank(); ++axis)
    node.add({{0, std::ranges::count(axes, axis) > 0 ? Lane::kNoAxis : next++}}, axis);
}

/// An axis that it lists counts only if it takes all of it, at any size.
void slice_lanes(LaneFinder& node) {
  const auto starts = node.view.list("starts", 1);
  const auto ends = node.view.list("ends", 2);
  require(starts && ends && starts->size() == ends->size());
  const std::vector<Dim> steps = node.view.list("steps", 4).value_or(std::vector<Dim>(starts->size(), 1));
  const std::vector<size_t> axes = node.view.axes(3, node.rank());
  require(axes.size() >= starts->size() && steps.size() == starts->size());
  node.keep([&](int64_t axis) {
    const size_t i = std::ranges::find(axes, axis) - axes.begin();
    return i >= starts->size() ||
           ((*starts)[i].number() == 0 && (*ends)[i].number() >= kLargeIndex && steps[i].number() == 1);
  });
}

void pad_lanes(LaneFinder& node) {
  const auto pads = node.view.list("pads", 1);
  const std::vector<size_t> axes = node.view.axes(3, node.rank());
  require(pads && pads->size() == 2 * axes.size());
  node.keep([&](int64_t axis) {
    const size_t i = std::ranges::find(axes, axis) - axes.begin();
    return i == axes.size() || ((*pads)[i].number() == 0 && (*pads)[i + axes.size()].number() == 0);
  });
}

void tile_lanes(LaneFinder& node) {
  const std::vector<Dim> repeats = node.view.contents(1);
  require(std::ssize(repeats) == node.rank());
  node.keep([&](int64_t axis) { return repeats[axis].number() == 1; });
}

/// Whether each listed axis keeps its length, by `sizes` or else by a scale of 1.
std::vector<bool> unresized(const LaneFinder& node, const std::vector<size_t>& axes) {
  const NodeView& view = node.view;
  std::vector<bool> kept;
  if (view.has_input(3)) {
    const std::vector<Dim> sizes = view.contents(3);
    require(sizes.size() == axes.size() &&
            view.attribute<std::string>("keep_aspect_ratio_policy", "stretch") == "stretch");
    for (size_t i = 0; i < axes.size(); ++i) kept.push_back(is_same(sizes[i], view.shape(0)[axes[i]]));
    return kept;
  }
  for (const float scale : view.attribute<std::vector<float>>("scales", {})) kept.push_back(scale == 1);
  if (!kept.empty()) return kept;
  const TensorPtr& scales = view.input(view.input_count() > 2 ? 2 : 1).constant;
  require(scales != nullptr);
  for (const double scale : read_numbers(*scales).value_or(std::vector<double>())) kept.push_back(scale == 1);
  return kept;
}

void resize_lanes(LaneFinder& node) {
  const auto mode = node.view.attribute<std::string>("coordinate_transformation_mode", "");
  require(!mode.starts_with("tf_"));  // These shift an axis even at a scale of 1.
  const std::vector<size_t> axes = resized_axes(node.view);
  const std::vector<bool> kept = unresized(node, axes);
  require(kept.size() == axes.size());
  node.keep([&](int64_t axis) {
    const size_t i = std::ranges::find(axes, axis) - axes.begin();
    return i == axes.size() || kept[i];
  });
}

/// The axes of the indices take the place of one axis.
void gather_lanes(LaneFinder& node) {
  const int64_t gathered = node.axis(0);
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    if (axis != gathered) node.add({{0, axis}}, axis < gathered ? axis : axis + node.rank(1) - 1);
  }
  for (int64_t axis = 0; axis < node.rank(1); ++axis) node.add({{1, axis}}, gathered + axis);
}

void one_hot_lanes(LaneFinder& node) {
  const auto added = static_cast<int64_t>(normalized_axis(node.view.integer("axis", -1), node.rank() + 1));
  for (int64_t axis = 0; axis < node.rank(); ++axis) node.add({{0, axis}}, axis < added ? axis : axis + 1);
}

int64_t indexed_axis_count(const LaneFinder& node) {
  const std::optional<int64_t> count = node.view.dim(1, -1).number();
  require(count.has_value());
  return *count;
}

void gather_nd_lanes(LaneFinder& node) {
  const int64_t shared = node.view.integer("batch_dims", 0);
  for (int64_t axis = 0; axis < node.rank(1) - 1; ++axis)
    node.add({{0, axis < shared ? axis : Lane::kNoAxis}, {1, axis}}, axis);
  for (int64_t axis = shared + indexed_axis_count(node); axis < node.rank(); ++axis)
    node.add({{0, axis}}, axis - node.rank() + node.output_rank());
}

void scatter_nd_lanes(LaneFinder& node) {
  for (int64_t axis = indexed_axis_count(node); axis < node.rank(); ++axis)
    node.add({{0, axis}, {2, axis - node.rank() + node.rank(2)}}, axis);
}

}  // namespace

void add_layout_lanes(LaneRules& rules) {
  rules.add({"Transpose"}, transpose_lanes);
  rules.add({"Squeeze"}, squeeze_lanes);
  rules.add({"Unsqueeze"}, unsqueeze_lanes);
  rules.add({"Slice"}, slice_lanes);
  rules.add({"Pad"}, pad_lanes);
  rules.add({"Tile"}, tile_lanes);
  rules.add({"Resize", "Upsample"}, resize_lanes);
  rules.add({"Gather"}, gather_lanes);
  rules.add({"OneHot"}, one_hot_lanes);
  rules.add({"GatherND"}, gather_nd_lanes);
  rules.add({"ScatterND"}, scatter_nd_lanes);
  rules.add({"Expand"}, [](LaneFinder& node) { node.broadcast({0}, node.output_rank()); });
  rules.add({"Split"}, [](LaneFinder& node) { node.keep_all_but(node.axis(0)); });
  rules.add({"Concat", "GatherElements", "ScatterElements", "Scatter"},
            [](LaneFinder& node) { node.keep_all_but(node.axis(0), node.view.input_count()); });
  rules.add({"Trilu"},
            [](LaneFinder& node) { node.keep([&](int64_t axis) { return axis < node.rank() - 2; }); });
}

}  // namespace onnx_rewrite
