// A pool is separable: it can go along one axis after the other, over slices of its data.
#include <algorithm>

#include "ir/floats.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

double lowest_of(const Replacement& to) {
  const std::optional<FloatRange> range = float_range(to.type(to.input(0)));
  if (!range) refuse("unsupported-type", "its data is no float");
  return -range->largest;
}

Operands padded_taps(Replacement& to, Operand data, ElementType type, int64_t axis,
                     const SlidingWindow& window, double filler) {
  const Operand padded = to.pad(data, {type, to.rank(to.input(0))}, axis,
                                {window.pad_begin, window.pad_end + window.overhang}, filler);
  return taps_of(to, padded, axis, window);
}

/// How many places of each window count in its average.
Operand divisor_of(Replacement& to, int64_t axis, const SlidingWindow& window) {
  const ElementType type = to.wide_type();
  const bool counts_pads = to.attribute<int64_t>("count_include_pad") != 0;
  if (window.overhang == 0 && (counts_pads || window.pad_begin + window.pad_end == 0))
    return to.scalar(window.kernel, type);
  const int64_t begin = counts_pads ? 0 : window.pad_begin;
  const int64_t end = window.pad_begin + to.length(to.input(0), axis) + (counts_pads ? window.pad_end : 0);
  std::vector<double> counts(to.length(*to.node.output(0), axis));
  for (int64_t i = 0; i < std::ssize(counts); ++i) {
    counts[i] = static_cast<double>(std::ranges::count_if(counting(window.kernel), [&](int64_t tap) {
      const int64_t place = i * window.stride + tap * window.dilation;
      return place >= begin && place < end;
    }));
  }
  Extents shape(to.rank(to.input(0)) - axis);
  shape.front() = -1;
  return to.reshape(to.list(counts, type), shape);
}

/// Beside the largest element so far goes its offset from the corner of its window. The last axis comes
/// first, so that of equal elements the earliest wins.
void max_pool_with_indices(Replacement& to, const SlidingWindows& windows) {
  const Value& data = to.input(0);
  const Dims dims = to.dims(data);
  const Dims result = to.dims(*to.node.output(0));
  const int64_t rank = std::ssize(dims);
  const int64_t plane = *element_count(std::span(dims).subspan(2));
  if (plane > (1 << 24) || dims[0] * dims[1] * plane > INT32_MAX)
    refuse("too-large", "its indices are too large");
  Operand best = &data;
  std::optional<Operand> offset;
  Operands terms;
  for (int64_t axis = rank - 1; axis >= 2; --axis) {
    const SlidingWindow& window = windows[axis - 2];
    const auto faster = to.attribute<int64_t>("storage_order") == 0 ? std::span(dims).subspan(axis + 1)
                                                                    : std::span(dims).subspan(2, axis - 2);
    const int64_t step = *element_count(faster);
    const Operands taps = padded_taps(to, best, to.type(data), axis, window, lowest_of(to));
    Operands offsets = offset ? padded_taps(to, *offset, ElementType::kFloat, axis, window, 0) : Operands();
    for (int64_t tap = 0; tap < window.kernel; ++tap) {
      Operand own = to.scalar((tap * window.dilation - window.pad_begin) * step, ElementType::kFloat);
      if (!offsets.empty()) own = to.call("Add", {offsets[tap], own});
      const Operand wins = to.call("Greater", {taps[tap], tap == 0 ? taps[0] : best});
      offset = to.call("Where", {wins, own, tap == 0 ? own : *offset});
      best = tap == 0 ? taps[0] : to.call("Where", {wins, taps[tap], best});
    }
    terms.push_back(to.call("Mul", {to.positions(result[axis], ElementType::kInt32, rank - 1 - axis),
                                    to.scalar(window.stride * step, ElementType::kInt32)}));
  }
  for (const int64_t axis : {1, 0}) {
    terms.push_back(to.call("Mul", {to.positions(dims[axis], ElementType::kInt32, rank - 1 - axis),
                                    to.scalar(plane * (axis == 0 ? dims[1] : 1), ElementType::kInt32)}));
  }
  terms.insert(terms.begin(), to.cast(*offset, ElementType::kInt32));
  to.give(best);
  to.give(to.cast(to.chain("Add", terms), ElementType::kInt64), 1);
}

void pool_by_slices(Replacement& to) {
  const SlidingWindows windows = settled_windows(to);
  if (is_read(to.node.output(1))) {
    max_pool_with_indices(to, windows);
    return;
  }
  const bool is_max = to.node.is("MaxPool");
  Operand result = to.widened();
  int64_t axis = 2;
  for (const SlidingWindow& window : windows) {
    const Operands taps = padded_taps(to, result, to.wide_type(), axis, window, is_max ? lowest_of(to) : 0);
    result = to.chain(is_max ? "Max" : "Add", taps);
    if (!is_max && window.kernel > 1) result = to.call("Div", {result, divisor_of(to, axis, window)});
    ++axis;
  }
  to.give_narrowed(result);
}

void drop_pool_indices(Replacement& to) {
  if (to.node.outputs().size() < 2 || is_read(to.node.output(1))) return;
  NewNode pool = to.copy();
  erase_attribute(pool, "storage_order");
  to.give(to.call(std::move(pool)));
}

void global_pool_to_reduce(Replacement& to) {
  Dims axes = counting(to.rank(to.input(0)));
  std::erase_if(axes, [](int64_t axis) { return axis < 2; });
  to.give(to.reduce(to.node.is("GlobalMaxPool") ? "ReduceMax" : "ReduceMean", &to.input(0), axes));
}

void expand_lp_pool(Replacement& to) {
  const Value& data = to.input(0);
  const auto power = static_cast<double>(to.attribute<int64_t>("p", 2));
  const Operand powers = to.call("Pow", {to.call("Abs", {to.widened()}), to.scalar(power, to.wide_type())});
  Operand sum = powers;
  if (to.node.is("GlobalLpPool")) {
    for (int64_t axis = to.rank(data) - 1; axis >= 2; --axis) sum = to.reduce("ReduceSum", sum, {axis});
  } else {
    int64_t axis = 2;
    for (const SlidingWindow& window : settled_windows(to))
      sum = to.chain("Add", padded_taps(to, sum, to.wide_type(), axis++, window, 0));
  }
  to.give_narrowed(to.call("Pow", {sum, to.scalar(1 / power, to.wide_type())}));
}

void expand_lrn(Replacement& to) {
  const Operand data = to.widened();
  const ElementType type = to.wide_type();
  const auto size = to.attribute<int64_t>("size");
  if (size < 1) refuse("malformed", "its size is {}", size);
  const SlidingWindow window{.kernel = size, .pad_begin = (size - 1) / 2, .pad_end = size / 2};
  const Operand sum = to.chain("Add", padded_taps(to, to.call("Mul", {data, data}), type, 1, window, 0));
  const double factor = to.attribute<float>("alpha", 1e-4F) / static_cast<double>(size);
  const Operand base = to.call("Add", {to.call("Mul", {sum, to.scalar(factor, type)}),
                                       to.scalar(to.attribute<float>("bias", 1), type)});
  to.give_narrowed(
      to.call("Div", {data, to.call("Pow", {base, to.scalar(to.attribute<float>("beta", 0.75F), type)})}));
}

}  // namespace

Rules pool_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {lowering("drop-pool-indices", "Drop the indices of a MaxPool that nothing reads", drop_pool_indices,
                   {"MaxPool"}),
          lowering("pool-by-slices", "Write a pool as maxima or sums of slices", pool_by_slices,
                   {"AveragePool", "MaxPool"}, kRounding),
          lowering("global-pool-to-reduce", "Write a global pool as a reduction", global_pool_to_reduce,
                   {"GlobalAveragePool", "GlobalMaxPool"}, kRounding),
          lowering("expand-lp-pool", "Write an LpPool as a sum of powers", expand_lp_pool,
                   {"GlobalLpPool", "LpPool"}, kRounding),
          lowering("expand-lrn", "Write an LRN as sums of slices", expand_lrn, {"LRN"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
