#include "analysis/operators/axes.h"

#include <algorithm>
#include <numeric>

#include "analysis/constants/constants.h"
#include "ir/elements.h"
#include "ir/graph.h"

namespace onnx_rewrite {

std::optional<int64_t> axis_from_front(int64_t axis, const Value& data, ShapeAnalysis& shapes) {
  const std::optional<int64_t> rank = shapes.rank(data);
  if (axis < 0) axis += rank.value_or(0);
  return axis < 0 || (rank && axis >= *rank) ? std::nullopt : std::optional(axis);
}

std::optional<Dims> listed_integers(const Node& node, std::string_view name, size_t input, Dims fallback) {
  return node.input(input) ? constant_integers(node.input(input))
                           : node.attribute_or(name, std::move(fallback));
}

std::optional<Dims> reduced_axes(const Node& node, ShapeAnalysis& shapes) {
  const std::optional<int64_t> rank = node.input(0) ? shapes.rank(*node.input(0)) : std::nullopt;
  std::optional<Dims> axes = node.is_one_of({"ArgMax", "ArgMin"})
                                 ? Dims{node.attribute_or<int64_t>("axis", 0).value_or(INT64_MAX)}
                                 : listed_integers(node, "axes", 1);
  if (!rank || !axes) return std::nullopt;
  if (axes->empty() && node.attribute_or<int64_t>("noop_with_empty_axes", 0) == 0) return counting(*rank);
  for (int64_t& axis : *axes) {
    if (axis < -*rank || axis >= *rank) return std::nullopt;
    if (axis < 0) axis += *rank;
  }
  std::ranges::sort(*axes);
  return axes;
}

std::optional<std::vector<double>> resize_scales(const Node& resize, ShapeAnalysis& shapes) {
  const TensorPtr given = constant_of(resize.input(resize.graph().opset() < 11 ? 1 : 2));
  const std::optional<int64_t> rank = resize.input(0) ? shapes.rank(*resize.input(0)) : std::nullopt;
  const std::optional<Dims> axes = resize.attribute_or("axes", counting(rank.value_or(0)));
  if (!given || !rank || !axes || given->element_count() != std::ssize(*axes)) return std::nullopt;
  const std::vector<double> numbers = unpack_numbers(*given);
  std::vector<double> scales(*rank, 1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if ((*axes)[i] < -*rank || (*axes)[i] >= *rank) return std::nullopt;
    scales[((*axes)[i] + *rank) % *rank] = numbers[i];
  }
  return scales;
}

Dims counting(int64_t end) {
  Dims numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::optional<std::vector<int64_t>> permutation_of(const Node& transpose, ShapeAnalysis& shapes) {
  const auto written = transpose.attribute_or<std::vector<int64_t>>("perm", {});
  if (!written || !transpose.input(0)) return std::nullopt;
  const std::optional<int64_t> rank =
      written->empty() ? shapes.rank(*transpose.input(0)) : std::ssize(*written);
  if (!rank) return std::nullopt;
  std::vector<int64_t> reversed(*rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!transpose.attribute("perm")) return reversed;
  return std::ranges::is_permutation(*written, reversed) ? written : std::nullopt;
}

}  // namespace onnx_rewrite
