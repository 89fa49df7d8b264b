// Operators whose results grow with the length of an axis.
#include <cmath>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/ranges/rules.h"
#include "analysis/ranges/sizes.h"

namespace onnx_rewrite {
namespace {

Bounds squares_of(const Bounds& bounds) { return absolute(bounds) * absolute(bounds); }

/// `reduce` gets the bounds of an element, and of how many go into one result.
auto reduction_by(Bounds (*reduce)(const Bounds&, const Bounds&, Bounds& intermediate)) {
  return [reduce](RangeQuery& query) {
    const Value* data = query.node.input(0);
    const std::optional<Dims> axes = listed_integers(query.node, "axes", 1);
    const Bounds element = query.input(0);
    if (axes && !axes->empty())
      return reduce(element, size_along(query.shapes, data, *axes), query.intermediate);
    const Bounds all = size_of_tensor(query.shapes, data);
    const bool may_skip = query.node.attribute_or<int64_t>("noop_with_empty_axes", 0) != 0;
    if (axes && !may_skip) return reduce(element, all, query.intermediate);
    const Bounds count = hull(kOnlyOne, hull(all, size_of_axis(query.shapes, data, std::nullopt)));
    return hull(element, reduce(element, count, query.intermediate));
  };
}

// A partial sum lies between zero and the bounds of the whole one, and so needs no bounds of its own.
Bounds sum_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(element * count);
}

Bounds l1_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(absolute(element) * count);
}

Bounds squares_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(squares_of(element) * count);
}

Bounds product_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(products_of(element, count.high));
}

/// Of nothing, it is the type's own limit.
Bounds extreme_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return count.low == 0 ? Bounds() : element;
}

Bounds mean_over(const Bounds& element, const Bounds& count, Bounds& intermediate) {
  intermediate = hull(through_double(element * count), count);
  return count.low == 0 ? Bounds() : element;
}

Bounds l2_over(const Bounds& element, const Bounds& count, Bounds& intermediate) {
  intermediate = through_double(squares_of(element) * count);
  return {0, static_cast<Int128>(std::sqrt(static_cast<double>(intermediate.high))) + 1};
}

Bounds of_cumsum(RangeQuery& query) {
  const auto axis = constant_integers(query.node.input(1));
  const Bounds length = size_of_axis(query.shapes, query.node.input(0),
                                     axis && axis->size() == 1 ? std::optional(axis->front()) : std::nullopt);
  return query.input(0) * Bounds{0, length.high};
}

Bounds of_matmul(RangeQuery& query) {
  return query.input(0) * query.input(1) * size_of_axis(query.shapes, query.node.input(0), -1);
}

}  // namespace

void add_reduction_ranges(RangeRules& rules) {
  rules.add({"ReduceSum"}, reduction_by(sum_over));
  rules.add({"ReduceL1"}, reduction_by(l1_over));
  rules.add({"ReduceL2"}, reduction_by(l2_over));
  rules.add({"ReduceSumSquare"}, reduction_by(squares_over));
  rules.add({"ReduceProd"}, reduction_by(product_over));
  rules.add({"ReduceMean"}, reduction_by(mean_over));
  rules.add({"ReduceMax", "ReduceMin"}, reduction_by(extreme_over));
  rules.add({"CumSum"}, of_cumsum);
  rules.add({"MatMul"}, of_matmul);
}

}  // namespace onnx_rewrite
