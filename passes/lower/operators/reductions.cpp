// Reductions, and the operators that normalize along axes.
#include "analysis/ranges/ranges.h"
#include "ir/floats.h"
#include "ops/builders.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

Dims axes_to_reduce(const Replacement& to, const Node& node) {
  const std::optional<Dims> axes = reduced_axes(node, to.shapes);
  if (!axes) refuse("unknown-shape", "the axes of '{}' or the rank of its data are not known", node.label());
  return *axes;
}

bool keeps_axes(const Node& node) { return node.attribute_or<int64_t>("keepdims", 1) != 0; }

/// Shifted by the largest element, so that no power overflows.
void expand_log_sum_exp(Replacement& to) {
  const Value& data = to.input(0);
  const std::optional<FloatRange> range = float_range(to.type(data));
  if (!range) return;
  const Dims axes = axes_to_reduce(to, to.node);
  const Operand largest = to.call(
      clip_node(to, to.reduce("ReduceMax", &data, axes), to.type(data), -range->largest, range->largest));
  const Operand sum = to.reduce("ReduceSum", to.call("Exp", {to.call("Sub", {&data, largest})}), axes);
  to.give(to.squeeze(to.call("Add", {to.call("Log", {sum}), largest}), keeps_axes(to.node) ? Dims() : axes));
}

void reduce_to_sum(Replacement& to) {
  if (to.type(to.input(0)) != ElementType::kFloat) return;
  Operand terms = &to.input(0);
  if (to.node.is("ReduceL1")) terms = to.call("Abs", {terms});
  if (to.node.is_one_of({"ReduceL2", "ReduceSumSquare"})) terms = to.call("Mul", {terms, terms});
  const Operand sum = to.reduce("ReduceSum", terms, axes_to_reduce(to, to.node), keeps_axes(to.node));
  if (to.node.is_one_of({"ReduceL1", "ReduceSumSquare"})) {
    to.give(sum);
  } else {
    to.give(to.call(to.node.is("ReduceL2") ? "Sqrt" : "Log", {sum}));
  }
}

void drop_idle_reduction(Replacement& to) {
  if (to.is_rejected_for("no-axes")) to.give(&to.input(0));
}

void reduce_behind_unit_axes(Replacement& to) {
  if (!to.is_rejected_for("several-lengths")) return;
  Dims axes = axes_to_reduce(to, to.node);
  const Dims added = counting(std::ssize(axes));
  for (int64_t& axis : axes) axis += std::ssize(added);
  to.give(to.squeeze(
      to.reduce(to.node.op().name, to.unsqueeze(&to.input(0), added), axes, keeps_axes(to.node)), added));
}

void arg_max_to_reduce(Replacement& to) {
  to.give(to.cast(position_of_extreme(to, to.node), ElementType::kInt64));
}

/// ONNX Runtime's ReduceSum saturates where a CumSum wraps around. What comes from an input
/// without a declared range is taken to fit.
void require_sum_to_fit(const Replacement& to, const Dims& axes) {
  const Bounds whole = bounds_of_type(to.type(to.input(0)));
  const ValueRange terms = RangeAnalysis(to.shapes, to.context.options.assumed_ranges).of(to.input(0));
  if (terms.bounds == whole && !terms.undeclared.empty()) return;
  Bounds sum = terms.bounds;
  for (const int64_t axis : axes) sum = sum * Bounds{0, to.shapes.static_dim(to.input(0), axis).value_or(1)};
  if (!whole.contains(sum)) refuse("overflow", "its sum may lie anywhere in {}", bounds_text(sum));
}

void reduce_sum_to_cumsum(Replacement& to) {
  if (!is_integer(to.type(to.input(0)))) return;
  require_sum_to_fit(to, axes_to_reduce(to, to.node));
  to.give(last_running_sum(to, to.node, &to.input(0), to.type(to.input(0))));
}

void flip_cumsum(Replacement& to) {
  const std::optional<Dims> given = listed_integers(to.node, "axis", 1);
  if (to.attribute<int64_t>("reverse") == 0 || !given || given->size() != 1) return;
  const int64_t axis = to.from_front(given->front());
  constexpr Cut kBackwards{-1, -kOpenEnd, -1};
  NewNode forwards = to.copy({to.slice(&to.input(0), axis, kBackwards)});
  erase_attribute(forwards, "reverse");
  to.give(to.slice(to.call(std::move(forwards)), axis, kBackwards));
}

void shift_cumsum(Replacement& to) {
  const std::optional<Dims> given = listed_integers(to.node, "axis", 1);
  if (to.attribute<int64_t>("exclusive") == 0 || to.attribute<int64_t>("reverse") != 0 || !given ||
      given->size() != 1)
    return;
  const int64_t axis = to.from_front(given->front());
  const Operand padded = to.pad(&to.input(0), {to.type(to.input(0)), to.rank(to.input(0))}, axis, {1, 0});
  NewNode inclusive = to.copy({to.slice(padded, axis, {0, -1})});
  erase_attribute(inclusive, "exclusive");
  to.become(std::move(inclusive));
}

/// Before opset 13 these work along all the axes from `axis` on.
int64_t softmax_axis(const Replacement& to) {
  return to.from_front(to.attribute<int64_t>("axis", to.opset() < 13 ? 1 : -1));
}

bool is_along_one_axis(const Replacement& to) {
  return to.opset() >= 13 || softmax_axis(to) == to.rank(to.input(0)) - 1;
}

void flatten_before_softmax(Replacement& to) {
  if (is_along_one_axis(to)) return;
  NewNode along_rows = to.copy({to.call("Flatten", {&to.input(0)}, {{"axis", softmax_axis(to)}})});
  set_attribute(along_rows, "axis", int64_t{1});
  to.give(to.reshape(to.call(std::move(along_rows)), to.extents(to.input(0))));
}

void expand_log_softmax(Replacement& to) {
  if (!is_along_one_axis(to)) return;
  const Dims axes{softmax_axis(to)};
  const Operand data = to.widened();
  const Operand shifted = to.call("Sub", {data, to.reduce("ReduceMax", data, axes)});
  to.give_narrowed(
      to.call("Sub", {shifted, to.call("Log", {to.reduce("ReduceSum", to.call("Exp", {shifted}), axes)})}));
}

/// Of the first or the last element that `extreme`, a reduction, picks. It keeps the axis.
Operand find_extreme(Replacement& to, Operand data, const Value& like, int64_t axis, const char* extreme,
                     bool takes_last) {
  constexpr ElementType kFloat = ElementType::kFloat;
  constexpr int64_t kMostCounted = 1 << 24;
  const Extent length = to.extent(like, axis);
  if (length.factor > kMostCounted) refuse("too-large", "its axis is longer than a float counts");
  const Operand is_extreme = to.call("Equal", {data, to.reduce(extreme, data, {axis})});
  const Operand places = to.call("Where", {is_extreme, to.positions(length, kFloat, to.rank(like) - 1 - axis),
                                           to.scalar(takes_last ? 0 : kMostCounted, kFloat)});
  // A NaN equals nothing, and the result still has to be an index.
  const Operand place = to.reduce(takes_last ? "ReduceMax" : "ReduceMin", places, {axis});
  return to.call("Where",
                 {to.call("Less", {place, to.scalar(kMostCounted, kFloat)}), place, to.scalar(0, kFloat)});
}

void hardmax_to_equal(Replacement& to) {
  if (!is_along_one_axis(to)) return;
  const Value& data = to.input(0);
  const int64_t axis = softmax_axis(to);
  const Operand places = to.positions(to.extent(data, axis), ElementType::kFloat, to.rank(data) - 1 - axis);
  const Operand first = find_extreme(to, &data, data, axis, "ReduceMax", /*takes_last=*/false);
  to.give(to.cast(to.call("Equal", {places, first}), to.type(data)));
}

/// Large int32 round to the same float, so among those that tie it takes what the rounding lost.
Operand floats_with_same_extreme(Replacement& to, const Value& data, int64_t axis, bool is_max) {
  constexpr ElementType kFloat = ElementType::kFloat;
  const Operand rounded = to.as_float(data);
  const Operand extreme = to.reduce(is_max ? "ReduceMax" : "ReduceMin", rounded, {axis});
  const Operand near =
      to.cast(to.call(clip_node(to, extreme, kFloat, -0x1p31, 0x1p31 - 128)), ElementType::kInt32);
  return to.call("Where",
                 {to.call("Equal", {rounded, extreme}), to.cast(to.call("Sub", {&data, near}), kFloat),
                  to.scalar(is_max ? -1e9 : 1e9, kFloat)});
}

/// A norm of zero gives zeros.
void expand_lp_normalization(Replacement& to) {
  const Operand data = to.widened();
  const Operand norm = to.reduce(to.attribute<int64_t>("p", 2) == 1 ? "ReduceL1" : "ReduceL2", data,
                                 {to.from_front(to.attribute<int64_t>("axis", -1))});
  const Operand is_zero = to.call("Equal", {norm, to.scalar(0, to.wide_type())});
  to.give_narrowed(to.call("Div", {data, to.call("Where", {is_zero, to.scalar(1, to.wide_type()), norm})}));
}

void add_zero_bias(Replacement& to) {
  if (!to.is_rejected_for("no-bias-after-add")) return;
  const Dims dims = to.dims(to.input(1));
  const Operand zeros = to.constant(
      make_floating_tensor(to.type(to.input(1)), dims, std::vector<double>(*element_count(dims))), "bias");
  to.become(to.copy({&to.input(0), &to.input(1), zeros}));
}

}  // namespace

Operand last_running_sum(Replacement& to, const Node& reduction, Operand terms, ElementType type) {
  const Value& data = *reduction.input(0);
  const Dims axes = axes_to_reduce(to, reduction);
  Extents reduced = to.extents(data);
  for (const int64_t axis : axes) {
    reduced[axis] = 1;
    if (to.shapes.dim(data, axis).bounds().low < 1)
      terms = to.concat({terms, to.call("Expand", {to.scalar(0, type), to.sizes(reduced)})}, axis);
    terms =
        to.gather(to.call("CumSum", {terms, to.integer(axis, "axis")}), to.integers(Dims{-1}, "last"), axis);
  }
  return to.squeeze(terms, keeps_axes(reduction) ? Dims() : axes);
}

Operand position_of_extreme(Replacement& to, const Node& search) {
  const Value& data = *search.input(0);
  const int64_t axis = axes_to_reduce(to, search).front();
  const bool is_max = search.is("ArgMax");
  if (!is_floating(to.type(data)) && to.type(data) != ElementType::kInt32)
    refuse("unsupported-type", "'{}' is neither a float nor an int32", data.name());
  const Operand numbers =
      is_floating(to.type(data)) ? &data : floats_with_same_extreme(to, data, axis, is_max);
  const Operand place = find_extreme(to, numbers, data, axis, is_max ? "ReduceMax" : "ReduceMin",
                                     search.attribute_or<int64_t>("select_last_index", 0) != 0);
  return to.squeeze(place, keeps_axes(search) ? Dims() : Dims{axis});
}

Rules reduction_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {
      lowering("expand-log-sum-exp", "Write a ReduceLogSumExp as arithmetic that cannot overflow",
               expand_log_sum_exp, {"ReduceLogSumExp"}, kRounding),
      lowering("reduce-to-sum", "Write a norm or a logarithm of a sum with a ReduceSum", reduce_to_sum,
               {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"}, kRounding),
      lowering("drop-idle-reduction", "Drop a reduction over no axis", drop_idle_reduction,
               {"ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"}),
      lowering("reduce-behind-unit-axes", "Give the data of a reduction leading axes of length 1",
               reduce_behind_unit_axes,
               {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
                "ReduceSum", "ReduceSumSquare"},
               kRounding),
      lowering("arg-max-to-reduce", "Write an ArgMax or an ArgMin as reductions", arg_max_to_reduce,
               {"ArgMax", "ArgMin"}),
      lowering("reduce-sum-to-cumsum", "Write a ReduceSum of integers as a CumSum", reduce_sum_to_cumsum,
               {"ReduceSum"}),
      lowering("flip-cumsum", "Write a reversed CumSum as one over flipped data", flip_cumsum, {"CumSum"}),
      lowering("shift-cumsum", "Write an exclusive CumSum as one over shifted data", shift_cumsum,
               {"CumSum"}),
      lowering("flatten-before-softmax", "Give a Softmax of an old opset a matrix", flatten_before_softmax,
               {"Hardmax", "LogSoftmax", "Softmax"}),
      lowering("expand-log-softmax", "Write a LogSoftmax as arithmetic", expand_log_softmax, {"LogSoftmax"},
               kRounding),
      lowering("hardmax-to-equal", "Write a Hardmax as a comparison", hardmax_to_equal, {"Hardmax"}),
      lowering("expand-lp-normalization", "Write an LpNormalization as a norm and a Div",
               expand_lp_normalization, {"LpNormalization"}, kRounding),
      lowering("add-zero-bias", "Give a LayerNormalization a bias of zeros", add_zero_bias,
               {"LayerNormalization"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
