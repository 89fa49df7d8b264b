// Operators that cut, join or pad along an axis.
#include <limits>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/rules.h"
#include "analysis/shapes/slices.h"

namespace onnx_rewrite {
namespace {

/// How exporters write "to the end", and ONNX Runtime reads it.
bool is_open_end(const Dim& index) {
  return index.number() == std::numeric_limits<int32_t>::max() || index.number() >= int64_t{1} << 62;
}

/// A negative index counts from the end. Unknown if its sign is.
Dim from_front(const Dim& index, const Dim& length) {
  if (index.bounds().low >= 0) return is_open_end(index) ? length : index;
  if (index.bounds().high >= 0) return {};
  return index.number() && *index.number() <= -(int64_t{1} << 62) ? Dim(-1) : index + length;
}

AxisSlice slice_axis(const Dim& length, const Dim& start, const Dim& end, std::optional<int64_t> step) {
  if (!step || step == 0 || step == std::numeric_limits<int64_t>::min())
    return {.count = Dim::symbol(), .step = std::nullopt};
  if (*step > 0) {
    const Dim first = max_of(from_front(start, length), 0);
    return {first, ceil_div(max_of(min_of(from_front(end, length), length) - first, 0), *step), step};
  }
  // Backwards to an open end, ONNX Runtime takes everything and the specification nothing.
  if (is_open_end(end)) return {.count = Dim::symbol(), .step = step};
  const Dim first =
      min_of(start.number() == -1 ? length - 1 : max_of(from_front(start, length), 0), length - 1);
  return {first, ceil_div(max_of(first - max_of(from_front(end, length), -1), 0), -*step), step};
}

void infer_slice(NodeView& view) {
  view.set_shape(Shape(view.shape(0).size()));
  Shape shape;
  for (const AxisSlice& slice : read_slices(view)) shape.push_back(slice.count);
  view.set_shape(std::move(shape));
}

std::vector<Dim> part_sizes(NodeView& view, const Dim& length) {
  const int64_t count = std::ssize(view.outputs());
  if (view.has_input(1) && !view.input(1).contents) return std::vector<Dim>(count);
  if (auto given = view.list("split", 1)) return *std::move(given);
  const bool rounds_up = view.integer("num_outputs", 0) != 0;
  std::vector<Dim> sizes(count, rounds_up ? ceil_div(length, count) : floor_div(length, count));
  if (rounds_up) sizes.back() = length - sizes.front() * (count - 1);
  return sizes;
}

void infer_split(NodeView& view) {
  require(!view.outputs().empty());
  Shape shape = view.shape(0);
  const size_t axis = normalized_axis(view.integer("axis", 0), shape.size());
  const std::vector<Dim> sizes = part_sizes(view, shape[axis]);
  require(sizes.size() == view.outputs().size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    shape[axis] = sizes[i];
    view.set_shape(shape, i);
  }
}

void infer_concat(NodeView& view) {
  std::optional<Shape> shape;
  Dim total = 0;
  const int64_t along = view.integer("axis", 1);
  for (size_t i = 0; i < view.input_count(); ++i) {
    const std::optional<Shape>& part = view.input(i).shape;
    total = total + (part ? view.dim(i, along) : Dim());
    // ONNX Runtime overlooks the other dimensions of an empty part.
    if (!part || product_of(*part).number() == 0) continue;
    if (!shape) shape = part;
    require(shape->size() == part->size());
    for (size_t axis = 0; axis < part->size(); ++axis) {
      if (axis != normalized_axis(along, part->size()))
        (*shape)[axis] = view.agree((*shape)[axis], (*part)[axis]);
    }
  }
  require(shape.has_value());
  (*shape)[normalized_axis(along, shape->size())] = total;
  view.set_shape(*std::move(shape));
}

void infer_pad(NodeView& view) {
  Shape shape = view.shape(0);
  view.set_shape(Shape(shape.size()));
  const std::vector<size_t> axes = view.axes(3, shape.size());
  const std::optional<std::vector<Dim>> pads = view.list("pads", 1);
  require(pads && pads->size() == 2 * axes.size());
  for (size_t i = 0; i < axes.size(); ++i)
    shape[axes[i]] = shape[axes[i]] + (*pads)[i] + (*pads)[i + axes.size()];
  view.set_shape(std::move(shape));
}

void infer_top_k(NodeView& view) {
  Shape shape = view.shape(0);
  shape[normalized_axis(view.integer("axis", -1), shape.size())] =
      (view.has_input(1) ? view.scalar(1) : Dim(view.integer("k", 0))).as_size();
  view.set_shape(shape, 0);
  view.set_shape(shape, 1);
}

}  // namespace

std::vector<AxisSlice> read_slices(const NodeView& slice) {
  const Shape& shape = slice.shape(0);
  std::vector<AxisSlice> slices;
  for (const Dim& length : shape) slices.push_back({0, length});
  const std::optional<std::vector<Dim>> starts = slice.list("starts", 1);
  const std::optional<std::vector<Dim>> ends = slice.list("ends", 2);
  require(starts && ends && starts->size() == ends->size());
  const std::vector<Dim> steps = slice.list("steps", 4).value_or(std::vector<Dim>(starts->size(), 1));
  const std::vector<size_t> axes = slice.axes(3, shape.size());
  require(steps.size() == starts->size() && axes.size() >= starts->size());
  for (size_t i = 0; i < starts->size(); ++i) {
    slices[axes[i]] = slice_axis(shape[axes[i]], (*starts)[i], (*ends)[i], steps[i].number());
  }
  return slices;
}

void add_slicing_rules(ShapeRules& rules) {
  rules.add({"Slice"}, infer_slice);
  rules.add({"Split"}, infer_split);
  rules.add({"Concat"}, infer_concat);
  rules.add({"Pad"}, infer_pad);
  rules.add({"TopK"}, infer_top_k);
}

}  // namespace onnx_rewrite
