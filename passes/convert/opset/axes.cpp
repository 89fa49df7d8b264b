// Operators whose way to name axes has changed.
#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/builders.h"
#include "ops/slice.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

bool has_negative(const Integers& list) {
  return std::ranges::any_of(list, [](int64_t each) { return each < 0; });
}

/// `added` counts the axes that the output has beyond the input's, where `axes` are about the output.
Integers all_from_front(const Conversion& to, Integers axes, int64_t added = 0) {
  for (int64_t& axis : axes) axis += axis < 0 ? to.rank(0) + added : 0;
  if (has_negative(axes)) refuse("one of its axes is out of range");
  return axes;
}

/// Whether working along `axis` alone is the same as working along it and all that follow.
bool ends_the_data(const Conversion& to, int64_t axis) {
  if (axis == -1) return true;
  const std::optional<Shape>& shape = to.facts(0).shape;
  if (!shape || to.from_front(axis) >= std::ssize(*shape)) return false;
  return std::all_of(shape->begin() + to.from_front(axis) + 1, shape->end(),
                     [](const Dim& dim) { return dim.number() == 1; });
}

}  // namespace

void count_axes_from_front(Conversion& to) {
  const auto axes = to.attribute<Integers>("axes");
  Integers ordered = all_from_front(to, axes, to.node.is("Unsqueeze") ? std::ssize(axes) : 0);
  std::ranges::sort(ordered);  // The inference of the older Squeeze counts on it.
  if (ordered != axes) to.set("axes", ordered);
  const auto axis = to.attribute<int64_t>("axis");
  const bool is_their_default = axis == -1 && to.node.is_one_of({"OneHot", "TopK"});
  if (axis < 0 && !is_their_default)
    to.set("axis", all_from_front(to, {axis}, to.node.is("OneHot") ? 1 : 0).front());
  to.drop("sorted");  // A TopK may sort unasked.
}

void count_slice_axes_from_front(Conversion& to) {
  const Integers axes = to.integers(3, "axes");
  if (!has_negative(axes)) return;
  const Operand list = to.builder.integers(all_from_front(to, axes), "axes");
  const bool is_wide = to.type(3) == ElementType::kInt64;
  to.set_input(3, is_wide ? list : to.builder.call(cast_node(to.builder, list, to.type(3))));
}

void check_scan_axes(Conversion& to) {
  if (has_negative(to.attribute<Integers>("scan_input_axes")) ||
      has_negative(to.attribute<Integers>("scan_output_axes")))
    refuse("it counts axes from the end, which a Scan does from opset 11 on");
}

// From opset 13 to 28, ONNX's inference fails on a MeanVarianceNormalization that leaves them out.
void state_norm_axes(Conversion& to) {
  if (!to.has("axes")) to.set("axes", Integers{0, 2, 3});
}

// Before opset 13, Softmax, LogSoftmax and Hardmax work along all the axes from `axis` on.
void flatten_softmax(Conversion& to) {
  const auto axis = to.attribute<int64_t>("axis", 1);
  if (ends_the_data(to, axis)) {
    if (!to.has("axis")) to.set("axis", axis);
    return;
  }
  const std::optional<Integers> sizes = known_numbers(to.facts(0).shape);
  to.set_input(0, to.builder.call("Flatten", {&to.input(0)}, {{"axis", axis}}));
  to.set("axis", int64_t{1});
  to.then("Reshape",
          {sizes ? to.builder.integers(*sizes, "shape") : to.builder.call("Shape", {&to.input(0)})});
}

void transpose_softmax(Conversion& to) {
  const auto axis = to.attribute<int64_t>("axis", -1);
  if (ends_the_data(to, axis)) {
    if (!to.has("axis")) to.set("axis", axis);
    return;
  }
  Integers swap(to.rank(0));
  std::iota(swap.begin(), swap.end(), 0);
  if (axis >= to.rank(0)) refuse("its data has no axis {}", axis);
  std::swap(swap[to.from_front(axis)], swap.back());
  to.set_input(0, to.builder.call("Transpose", {&to.input(0)}, {{"perm", swap}}));
  to.set("axis", to.rank(0) - 1);
  to.then("Transpose", {}, {{"perm", swap}});
}

void spell_out_pad_axes(Conversion& to) {
  if (!to.node.input(3)) return;
  const Integers axes = all_from_front(to, to.integers(3, "axes"));
  const int64_t rank = to.rank(0);
  const int64_t count = std::ssize(axes);
  // For each of the new pads its place among the old ones, after which comes a zero.
  Integers places(2 * rank, 2 * count);
  for (int64_t i = 0; i < count; ++i) {
    if (axes[i] >= rank) refuse("its data has no axis {}", axes[i]);
    places[axes[i]] = i;
    places[rank + axes[i]] = count + i;
  }
  if (std::optional<Integers> pads = to.try_integers(1); pads && std::ssize(*pads) == 2 * count) {
    pads->push_back(0);
    for (int64_t& place : places) place = (*pads)[place];
    to.set_input(1, to.builder.integers(places, "pads"));
  } else {
    const Operand zero = to.builder.integers(Integers{0}, "zero");
    const Operand padded = to.builder.call("Concat", {&to.input(1), zero}, {{"axis", int64_t{0}}});
    to.set_input(1, to.builder.call("Gather", {padded, to.builder.integers(places, "places")}));
  }
  to.keep_inputs(3);
}

void slice_shape(Conversion& to) {
  const Cut cut{.start = to.take<int64_t>("start"), .end = to.take<int64_t>("end", kOpenEnd)};
  if (cut == Cut()) return;
  to.then("Slice", {to.builder.integers(Integers{cut.start}, "starts"),
                    to.builder.integers(Integers{cut.end}, "ends")});
}

}  // namespace onnx_rewrite::opset
