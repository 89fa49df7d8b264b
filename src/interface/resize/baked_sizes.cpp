#include "interface/resize/baked_sizes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "ir/node.h"

namespace onnx_rewrite {
namespace {

using Integers = std::vector<int64_t>;

int64_t entry_of(const Node& node, std::string_view attribute, size_t index, int64_t fallback) {
  const Integers list = node.attribute_or<Integers>(attribute, {}).value_or(Integers());
  return index < list.size() ? list[index] : fallback;
}

/// A global or an adaptive pool, TensorFlow's SAME padding, or padding up to a multiple.
bool has_fitted_window(const Node& node, int64_t axis, ShapeAnalysis& shapes) {
  if (shapes.static_dim(*node.output(0), axis) == 1) return true;
  const size_t spatial = axis - 2;
  const int64_t stride = entry_of(node, "strides", spatial, 1);
  const size_t end = spatial + *shapes.rank(*node.input(0)) - 2;
  const int64_t surplus = entry_of(node, "pads", end, 0) - entry_of(node, "pads", spatial, 0);
  if (stride > 1 ? surplus != 0 : surplus > 1) return true;
  return node.op().name.ends_with("Pool") && stride > 2 &&
         entry_of(node, "kernel_shape", spatial, 1) >= stride;
}

/// Up to a multiple, or for SAME. A causal Pad adds nothing at the end.
bool pads_unevenly(const Node& pad, int64_t axis, ShapeAnalysis& shapes) {
  const std::optional<std::vector<Dim>> given =
      pad.input(1) ? shapes.of(*pad.input(1)).contents : std::nullopt;
  const std::optional<Integers> pads = given ? numbers_of(*given) : pad.attribute_or<Integers>("pads", {});
  if (!pads) return false;  // It follows the size.
  const size_t half = pads->size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const bool may_be_axis = pad.input(3) || std::cmp_equal(i, axis);
    if (may_be_axis && (*pads)[i + half] != 0 && (*pads)[i + half] != (*pads)[i]) return true;
  }
  return false;
}

/// As in a variance with Bessel's correction.
bool is_scaled_by_count(const Node& mean, ShapeAnalysis& shapes) {
  const auto elements_in = [&](const Value& value) {
    double count = 1;
    for (const Dim& dim : shapes.of(value).shape.value_or(Shape()))
      count *= static_cast<double>(dim.number().value_or(1));
    return count;
  };
  const double count = elements_in(*mean.input(0)) / elements_in(*mean.output(0));
  const std::array baked{count, count - 1, count / (count - 1), (count - 1) / count};
  return std::ranges::any_of(mean.output(0)->uses(), [&](const Use& use) {
    if (!use.node || !use.node->is_one_of({"Div", "Mul"})) return false;
    const double factor = constant_number(origin_of(use.node->input(1 - use.index))).value_or(0);
    return std::ranges::any_of(baked, [&](double each) { return std::abs(factor - each) <= 1e-6 * each; });
  });
}

}  // namespace

bool shows_old_size(const Node& node, int64_t axis, ShapeAnalysis& shapes) {
  if (node.is("Pad")) return pads_unevenly(node, axis, shapes);
  if (node.is("ReduceMean")) return is_scaled_by_count(node, shapes);
  const bool has_window =
      node.is_one_of({"AveragePool", "Conv", "ConvInteger", "LpPool", "MaxPool", "QLinearConv"});
  return has_window && axis > 1 && has_fitted_window(node, axis, shapes);
}

}  // namespace onnx_rewrite
