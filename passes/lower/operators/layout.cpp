// Operators that move data, in plainer forms.
#include <algorithm>
#include <iterator>

#include "analysis/constants/constants.h"
#include "analysis/shapes/buffers.h"
#include "ops/split.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

Dims listed_axes(const Replacement& to, int64_t count_if_absent) {
  std::optional<Dims> axes = listed_integers(to.node, "axes", 3);
  if (!axes) refuse("not-constant", "its axes are known only at run time");
  if (axes->empty()) return counting(count_if_absent);
  for (int64_t& axis : *axes) axis = to.from_front(axis);
  return *axes;
}

Dims sliced_axes(const Replacement& to) {
  const std::optional<Dims> starts = listed_integers(to.node, "starts", 1);
  return listed_axes(to, starts ? std::ssize(*starts) : to.length(to.input(1), 0));
}

void order_slice_axes(Replacement& to) {
  if (!to.is_rejected_for("unordered-axes") && !to.is_rejected_for("crossed-bounds")) return;
  if (std::optional<Cuts> cuts = read_cuts(to.node, to.shapes)) {
    for (auto& [axis, cut] : *cuts) {
      if (to.shapes.static_dim(*to.node.output(0), axis) == 0) cut = {0, 0};
    }
    if (byte_size(to.shapes.of(*to.node.output(0))) == 0U) {
      for (auto& [axis, cut] : *cuts) cut = {0, cut == Cut{0, 0} ? 0 : to.length(*to.node.output(0), axis)};
    }
    to.become(slice_node(to, &to.input(0), *cuts));
    return;
  }
  Dims axes = sliced_axes(to);
  Dims order = counting(std::ssize(axes));
  std::ranges::sort(order, {}, [&](int64_t index) { return axes[index]; });
  std::ranges::sort(axes);
  const auto ordered = [&](size_t index) {
    return to.gather(&to.input(index), to.integers(order, "order"), 0);
  };
  NewNode slice = to.copy(
      {&to.input(0), ordered(1), ordered(2), to.list({axes.begin(), axes.end()}, to.type(to.input(1)))});
  if (to.node.input(4)) slice.inputs[4] = ordered(4);
  to.become(std::move(slice));
}

void clamp_slice_bounds(Replacement& to) {
  if (!to.is_rejected_for("long-bounds")) return;
  NewNode slice = to.copy();
  for (const char* name : {"starts", "ends"}) {
    Dims bounds = to.attribute<Dims>(name);
    for (int64_t& bound : bounds) bound = std::clamp<int64_t>(bound, -INT32_MAX, INT32_MAX);
    set_attribute(slice, name, bounds);
  }
  to.become(std::move(slice));
}

/// The positions that it takes come from the same Slice of a Range.
void slice_to_gather(Replacement& to) {
  if (!to.is_rejected_for("negative-step") && !to.is_rejected_for("step-after-pad") &&
      !to.is_rejected_for("element-type"))
    return;
  const std::optional<Cuts> cuts = read_cuts(to.node, to.shapes);
  const Dims axes = sliced_axes(to);
  Operand result = &to.input(0);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Operand all = to.positions(to.extent(to.input(0), axes[i]), ElementType::kInt64);
    const auto own = [&](size_t index) {
      return to.node.input(index) ? to.slice(&to.input(index), 0, {i, i + 1}) : Operand();
    };
    const Operand taken =
        cuts ? to.slice(all, 0, cuts->at(axes[i]))
             : to.call("Slice", {all, own(1), own(2), to.list({0}, to.type(to.input(1))), own(4)});
    result = to.gather(result, taken, axes[i]);
  }
  to.give(result);
}

void state_split_sizes(Replacement& to) {
  if (!to.is_rejected_for("unstated-sizes")) return;
  const OrRefusal<SplitParts> parts = read_split_parts(to.node, to.shapes);
  if (!parts) throw Declined(parts.refusal());
  NewNode split = to.copy();
  erase_attribute(split, "num_outputs");
  split.inputs.resize(1);
  if (parts->kind == SplitParts::Kind::kKnown) {
    set_split_sizes(to, split, parts->sizes);
  } else {
    to.require_opset(13);
    const int64_t count = std::ssize(to.node.outputs());
    const auto number = [&](int64_t each) { return to.integers(Dims{each}, "count"); };
    const Operand whole = to.sizes({to.extent(to.input(0), to.attribute<int64_t>("axis"))});
    Operands sizes(count, to.call("Div", {to.call("Add", {whole, number(count - 1)}), number(count)}));
    sizes.back() = to.call("Sub", {whole, to.call("Mul", {sizes.front(), number(count - 1)})});
    split.inputs.push_back(to.concat(sizes, 0));
  }
  to.become(std::move(split));
}

/// Each new pad has a place among the old ones, after which comes a zero.
void spell_out_pad_axes(Replacement& to) {
  if (!to.node.input(3)) return;
  const Dims axes = listed_axes(to, 0);
  const int64_t rank = to.rank(to.input(0));
  Dims places(2 * rank, 2 * std::ssize(axes));
  for (const int64_t i : counting(std::ssize(axes))) {
    places[axes[i]] = i;
    places[rank + axes[i]] = std::ssize(axes) + i;
  }
  const Operand pads = to.concat({&to.input(1), to.integers(Dims{0}, "zero")}, 0);
  NewNode pad = to.copy({&to.input(0), to.gather(pads, to.integers(places, "places"), 0)});
  pad.inputs.resize(3);
  to.become(std::move(pad));
}

void pad_to_gather(Replacement& to) {
  const auto mode = to.attribute<std::string>("mode", "constant");
  if (mode == "constant") return;
  const Dims axes = listed_axes(to, to.rank(to.input(0)));
  const std::optional<Dims> pads = listed_integers(to.node, "pads", 1);
  if (!pads || pads->size() != 2 * axes.size()) refuse("not-constant", "its pads are known only at run time");
  to.require_opset(11);
  Operand result = &to.input(0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dims ends{(*pads)[i], (*pads)[axes.size() + i]};
    if (ends == Dims{0, 0}) continue;
    const Operand all = to.positions(to.extent(to.input(0), axes[i]), ElementType::kInt64);
    result = to.gather(result, to.call("Pad", {all, to.integers(ends, "pads")}, {{"mode", mode}}), axes[i]);
  }
  to.give(result);
}

void fill_to_expand(Replacement& to) {
  const auto value = to.attribute<TensorPtr>("value");
  if (value && (!value->bytes || value->element_count() != 1)) return;
  const Operand filler = value ? to.constant(make_tensor(value->type, {}, value->bytes->read_all()), "value")
                               : to.scalar(0, ElementType::kFloat);
  to.give(to.call("Expand", {filler, &to.input(0)}));
}

void flatten_to_reshape(Replacement& to) {
  const Extents shape = to.extents(to.input(0));
  const auto axis = to.attribute<int64_t>("axis", 1);
  const int64_t rows = axis == std::ssize(shape) ? axis : to.from_front(axis);
  to.give(to.reshape(&to.input(0),
                     {product(std::span(shape).first(rows)), product(std::span(shape).subspan(rows))}));
}

void squeeze_to_reshape(Replacement& to) {
  if (!to.is_rejected_for("operator")) return;
  const Dims shape = to.dims(*to.node.output(0));
  to.give(to.reshape(&to.input(0), {shape.begin(), shape.end()}));
}

void expand_to_tile(Replacement& to) {
  if (!to.is_rejected_for("operator")) return;
  Dims repeats = to.dims(*to.node.output(0));
  const int64_t added = std::ssize(repeats) - to.rank(to.input(0));
  for (int64_t axis = added; axis < std::ssize(repeats); ++axis) {
    if (to.length(to.input(0), axis - added) != 1) repeats[axis] = 1;
  }
  to.give(to.call("Tile", {to.unsqueeze(&to.input(0), counting(added)), to.integers(repeats, "repeats")}));
}

/// The slices that an edge or a reflecting pad repeats at one end, from the data outwards.
Operands repeated_slices(Replacement& to, Operand data, int64_t axis, int64_t count, bool is_at_end) {
  constexpr int64_t kMostSlices = 32;
  if (count > kMostSlices) refuse("too-large", "it pads by more than {}", kMostSlices);
  const bool reflects = to.attribute<std::string>("mode") == "reflect";
  const int64_t length = to.length(to.input(0), axis);
  if (length < (reflects ? count + 1 : 1)) refuse("unsupported-form", "it pads by more than its data has");
  Operands slices;
  for (const int64_t step : counting(count)) {
    const int64_t inwards = reflects ? step + 1 : 0;
    const int64_t place = is_at_end ? length - 1 - inwards : inwards;
    slices.push_back(to.slice(data, axis, {place, place + 1}));
  }
  return slices;
}

/// A negative pad cuts.
void pad_to_concat(Replacement& to) {
  const Value& data = to.input(0);
  const auto mode = to.attribute<std::string>("mode", "constant");
  if ((!to.is_rejected_for("operator") && !to.is_rejected_for("negative-pads")) || to.node.input(3) ||
      mode == "wrap")
    return;
  Extents shape = to.extents(data);
  const std::optional<Dims> pads = listed_integers(to.node, "pads", 1);
  if (!pads || pads->size() != 2 * shape.size())
    refuse("not-constant", "its pads are known only at run time");
  if (mode != "constant" && std::ranges::any_of(*pads, [](int64_t pad) { return pad < 0; })) return;
  Operand result = &data;
  for (const int64_t axis : counting(std::ssize(shape))) {
    const int64_t begin = (*pads)[axis];
    const int64_t end = (*pads)[shape.size() + axis];
    if (begin == 0 && end == 0) continue;
    const auto rim = [&](int64_t length, bool is_at_end) {
      if (length <= 0) return Operands();
      if (mode != "constant") return repeated_slices(to, result, axis, length, is_at_end);
      shape[axis] = length;
      const Operand filler =
          to.node.input(2) ? &to.input(2) : to.scalar(to.attribute<float>("value"), to.type(data));
      return Operands{to.call("Expand", {filler, to.sizes(shape)})};
    };
    Operands parts = rim(begin, /*is_at_end=*/false);
    std::ranges::reverse(parts);
    parts.push_back(result);
    std::ranges::copy(rim(end, /*is_at_end=*/true), std::back_inserter(parts));
    result = to.slice(to.concat(parts, axis), axis, {std::max<int64_t>(-begin, 0), end < 0 ? end : kOpenEnd});
    shape[axis] = to.length(data, axis) + begin + end;
  }
  to.give(result);
}

void space_to_depth_to_slices(Replacement& to) {
  const Value& data = to.input(0);
  const auto block = to.attribute<int64_t>("blocksize");
  if (to.rank(data) != 4 || block < 1 || to.attribute<std::string>("mode", "DCR") != "DCR") return;
  Operands parts;
  for (const int64_t row : counting(block)) {
    const Operand rows = to.slice(&data, 2, {row, kOpenEnd, block});
    for (const int64_t column : counting(block))
      parts.push_back(to.slice(rows, 3, {column, kOpenEnd, block}));
  }
  to.give(to.concat(parts, 1));
}

void trilu_to_mask(Replacement& to) {
  constexpr ElementType kFloat = ElementType::kFloat;
  const Value& data = to.input(0);
  Operand diagonal = to.positions(to.extent(data, -2), kFloat, 1);
  if (to.node.input(1)) diagonal = to.call("Add", {diagonal, to.cast(&to.input(1), kFloat)});
  const Operand is_dropped = to.call(to.attribute<int64_t>("upper", 1) != 0 ? "Less" : "Greater",
                                     {to.positions(to.extent(data, -1), kFloat), diagonal});
  to.give(to.type(data) == ElementType::kBool
              ? to.call("And", {to.call("Not", {is_dropped}), &data})
              : to.call("Where", {is_dropped, to.scalar(0, to.type(data)), &data}));
}

void one_hot_to_equal(Replacement& to) {
  constexpr ElementType kFloat = ElementType::kFloat;
  const std::optional<double> depth = constant_number(to.node.input(1));
  if (!depth || *depth < 1 || *depth > (1 << 24) || !is_integer(to.type(to.input(0)))) return;
  const int64_t rank = to.rank(to.input(0));
  const auto given = to.attribute<int64_t>("axis", -1);
  const int64_t axis = given < 0 ? given + rank + 1 : given;
  if (axis < 0 || axis > rank) refuse("malformed", "its result has no axis {}", given);
  const Extent count(static_cast<int64_t>(*depth));
  const Operand index = to.unsqueeze(to.as_float(to.input(0)), {axis});
  const Operand from_front = to.call("Where", {to.call("Less", {index, to.scalar(0, kFloat)}),
                                               to.call("Add", {index, to.scalar(count, kFloat)}), index});
  const auto value = [&](int64_t place) { return to.gather(&to.input(2), to.integer(place, "place"), 0); };
  to.give(to.call("Where", {to.call("Equal", {from_front, to.positions(count, kFloat, rank - axis)}),
                            value(1), value(0)}));
}

}  // namespace

Rules layout_rules() {
  return {
      lowering("order-slice-axes", "List the axes of a Slice, in order", order_slice_axes, {"Slice"}),
      lowering("clamp-slice-bounds", "Keep the bounds of an old Slice within int32", clamp_slice_bounds,
               {"Slice"}),
      lowering("slice-to-gather", "Write a Slice as a Gather", slice_to_gather, {"Slice"}),
      lowering("state-split-sizes", "Give a Split the sizes of its parts", state_split_sizes, {"Split"}),
      lowering("spell-out-pad-axes", "Give a Pad its pads for every axis", spell_out_pad_axes, {"Pad"}),
      lowering("pad-to-gather", "Write a Pad that repeats its data as a Gather", pad_to_gather, {"Pad"}),
      lowering("fill-to-expand", "Write a ConstantOfShape as an Expand", fill_to_expand, {"ConstantOfShape"}),
      lowering("flatten-to-reshape", "Write a Flatten as a Reshape", flatten_to_reshape, {"Flatten"}),
      lowering("squeeze-to-reshape", "Write a Squeeze or an Unsqueeze as a Reshape", squeeze_to_reshape,
               {"Squeeze", "Unsqueeze"}),
      lowering("expand-to-tile", "Write an Expand as a Tile", expand_to_tile, {"Expand"}),
      lowering("pad-to-concat", "Write a Pad as Concats and Slices", pad_to_concat, {"Pad"}),
      lowering("space-to-depth-to-slices", "Write a SpaceToDepth as Slices and a Concat",
               space_to_depth_to_slices, {"SpaceToDepth"}),
      lowering("trilu-to-mask", "Write a Trilu as a Where", trilu_to_mask, {"Trilu"}),
      lowering("one-hot-to-equal", "Write a OneHot as a comparison", one_hot_to_equal, {"OneHot"})};
}

}  // namespace onnx_rewrite::lower
