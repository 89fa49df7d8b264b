// Indices into several axes become one index into the flattened data.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/ranges/ranges.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/pattern/literals.h"
#include "target/judge.h"

namespace onnx_rewrite::lower {
namespace {

Operand counted_from_front(Replacement& to, Operand index, const Extent& length, const Value& source) {
  auto& ranges = to.context.memory<RangeAnalysis>(to.shapes, AssumedRanges());
  if (ranges.of(source).bounds.low >= 0) return index;
  return to.call("Where", {to.call("Less", {index, to.scalar(0, index_type(to))}),
                           to.call("Add", {index, to.scalar(length, index_type(to))}), index});
}

/// The index of an element, from its place along each axis.
Operand flat_index(Replacement& to, const Operands& places, std::span<const Extent> lengths) {
  if (product(lengths).factor > INT32_MAX)
    refuse("too-large", "its data has more elements than int32 counts");
  Operand index = places.front();
  for (size_t axis = 1; axis < places.size(); ++axis)
    index = to.call("Add", {to.call("Mul", {index, to.scalar(lengths[axis], index_type(to))}), places[axis]});
  return index;
}

/// For a GatherND or a ScatterND: the flat indices, and the shape that the data needs for them.
std::pair<Operand, Extents> flatten_lookup(Replacement& to, const Node& node, Operand indices) {
  const Value& source = *node.input(1);
  const Extents shape = to.extents(*node.input(0));
  const int64_t last = to.rank(source) - 1;
  const int64_t batch_axes = node.attribute_or<int64_t>("batch_dims", 0).value_or(-1);
  const int64_t count = batch_axes + to.length(source, -1);
  if (batch_axes < 0 || batch_axes > last || count <= batch_axes || count > std::ssize(shape))
    refuse("malformed", "its indices do not fit its data");
  Operands places;
  for (const int64_t axis : counting(count)) {
    if (axis < batch_axes) {
      places.push_back(to.positions(shape[axis], index_type(to), last - 1 - axis));
      continue;
    }
    const Operand place = to.gather(indices, to.scalar(axis - batch_axes, index_type(to)), last);
    places.push_back(count == 1 ? place : counted_from_front(to, place, shape[axis], source));
  }
  Extents flat{product(std::span(shape).first(count))};
  flat.insert(flat.end(), shape.begin() + count, shape.end());
  return {flat_index(to, places, std::span(shape).first(count)), flat};
}

/// The Abs changes no valid index, and shows that none is negative.
void count_indices_from_front(Replacement& to) {
  if (!to.is_rejected_for("negative-indices")) return;
  const Extent length = to.extent(to.input(0), to.from_front(to.attribute<int64_t>("axis")));
  const Operand indices = counted_from_front(to, to.cast(&to.input(1), index_type(to)), length, to.input(1));
  to.become(to.copy({&to.input(0), to.call("Abs", {indices})}));
}

void flatten_indices(Replacement& to) {
  if (!to.is_rejected_for("deep-indices") && !to.is_rejected_for("deep-result")) return;
  const int64_t axis = to.from_front(to.attribute<int64_t>("axis"));
  Extents shape = to.extents(to.input(0));
  const Extents indices = to.extents(to.input(1));
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(), indices.end());
  to.give(to.reshape(to.gather(&to.input(0), to.reshape(to.cast(&to.input(1), index_type(to)), {-1}), axis),
                     shape));
}

void gather_one_by_slice(Replacement& to) {
  const std::optional<double> given = constant_number(&to.input(1));
  if (!to.is_rejected_for("operator") || !given || to.rank(to.input(1)) > 1) return;
  const int64_t axis = to.from_front(to.attribute<int64_t>("axis"));
  const auto index = static_cast<int64_t>(*given);
  const Operand part = to.slice(&to.input(0), axis, {index, index == -1 ? kOpenEnd : index + 1});
  to.give(to.squeeze(part, to.rank(to.input(1)) == 0 ? Dims{axis} : Dims()));
}

void gather_nd_to_gather(Replacement& to) {
  to.give(gather_flat(to, to.node, to.cast(&to.input(1), index_type(to))));
}

/// For a GatherElements or a ScatterElements.
Operand flat_element_indices(Replacement& to) {
  const Value& indices = to.input(1);
  const Extents shape = to.extents(to.input(0));
  const int64_t chosen = to.from_front(to.attribute<int64_t>("axis"));
  Operands places;
  for (const int64_t axis : counting(std::ssize(shape))) {
    places.push_back(
        axis == chosen
            ? counted_from_front(to, to.cast(&indices, index_type(to)), shape[axis], indices)
            : to.positions(to.extent(indices, axis), index_type(to), std::ssize(shape) - 1 - axis));
  }
  return flat_index(to, places, shape);
}

void gather_elements_to_gather(Replacement& to) {
  to.give(to.gather(to.reshape(&to.input(0), {-1}), flat_element_indices(to), 0));
}

/// One more update goes into a spare row, so that there is always one.
void add_spare_update(Replacement& to, NewNode& scatter, const Extent& row) {
  constexpr int64_t kLongest = 1 << 16;
  if (!row.is_static() || row.factor > kLongest)
    refuse("too-large", "its rows are dynamic, or longer than {}", kLongest);
  const TensorPtr zeros =
      pattern::to_tensor({std::vector<double>(row.factor), /*is_list=*/true}, to.type(to.input(0)));
  if (!zeros) refuse("unsupported-type", "its data is no number");
  const Operand spare =
      to.constant(make_tensor(zeros->type, {1, row.factor}, zeros->bytes->read_all()), "spare");
  const Operand rows = to.gather(to.call("Shape", {scatter.inputs[0]}), to.integers(Dims{0}, "axis"), 0);
  scatter.inputs = {to.concat({scatter.inputs[0], spare}, 0),
                    to.concat({scatter.inputs[1], to.unsqueeze(to.cast(rows, index_type(to)), {0})}, 0),
                    to.concat({scatter.inputs[2], spare}, 0)};
}

void scatter_rows(Replacement& to, Operand index, const Extent& row) {
  NewNode scatter{.op = "ScatterND",
                  .inputs = {to.reshape(&to.input(0), {-1, row}), to.reshape(index, {-1, 1}),
                             to.reshape(&to.input(2), {-1, row})}};
  if (const Attribute* reduction = to.node.attribute("reduction")) scatter.attributes = {*reduction};
  const bool needs_spare = to.is_rejected_for("maybe-no-indices");
  if (needs_spare) add_spare_update(to, scatter, row);
  scatter.inputs[1] = to.cast(scatter.inputs[1], ElementType::kInt64);
  const Operand rows = to.slice(to.call(std::move(scatter)), 0, needs_spare ? Cut{0, -1} : Cut());
  to.give(to.reshape(rows, to.extents(to.input(0))));
}

void scatter_into_rows(Replacement& to) {
  if (to.node.is("ScatterElements")) {
    scatter_rows(to, flat_element_indices(to), 1);
  } else if (to.rank(to.input(0)) > 2 || to.is_rejected_for("maybe-no-indices")) {
    const auto [index, shape] = flatten_lookup(to, to.node, to.cast(&to.input(1), index_type(to)));
    scatter_rows(to, index, product(std::span(shape).subspan(1)));
  }
}

}  // namespace

ElementType index_type(const Replacement& to) {
  const Profile& profile = to.context.judge->profile();
  const bool lacks_int32 = !supports(profile, "Add", ElementType::kInt32);
  return lacks_int32 && supports(profile, "Add", ElementType::kInt64) ? ElementType::kInt64
                                                                      : ElementType::kInt32;
}

Operand gather_flat(Replacement& to, const Node& gather_nd, Operand indices) {
  const auto [index, shape] = flatten_lookup(to, gather_nd, indices);
  const Value& data = *gather_nd.input(0);
  return to.gather(std::ssize(shape) == to.rank(data) ? &data : to.reshape(&data, shape), index, 0);
}

Rules gather_rules() {
  return {lowering("count-indices-from-front", "Give a Gather indices that are not negative",
                   count_indices_from_front, {"Gather", "GatherElements"}),
          lowering("flatten-indices", "Give a Gather a list of indices, and reshape its result",
                   flatten_indices, {"Gather"}),
          lowering("gather-one-by-slice", "Write a Gather of one constant index as a Slice",
                   gather_one_by_slice, {"Gather"}),
          lowering("gather-nd-to-gather", "Write a GatherND as a Gather", gather_nd_to_gather, {"GatherND"}),
          lowering("gather-elements-to-gather", "Write a GatherElements as a Gather",
                   gather_elements_to_gather, {"GatherElements"}),
          lowering("scatter-into-rows", "Write a scatter as a ScatterND into a matrix", scatter_into_rows,
                   {"ScatterElements", "ScatterND"})};
}

}  // namespace onnx_rewrite::lower
