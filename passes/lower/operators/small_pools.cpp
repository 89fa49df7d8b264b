// What pools of at most 8 x 8 can do in turn, for an accelerator that has no larger ones and no reductions.
#include <algorithm>

#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

constexpr int64_t kLongestKernel = 8;

/// The largest that divides the length, if one does.
int64_t pool_kernel_for(int64_t length) {
  for (int64_t kernel = kLongestKernel; kernel > 1; --kernel) {
    if (length % kernel == 0) return kernel;
  }
  return std::min(length, kLongestKernel);
}

/// Sums over that many rows and columns, divided by the number that it gives too. Zeros fill the last window.
std::pair<Operand, double> pool_down(Replacement& to, Operand image, Dims lengths) {
  double divisor = 1;
  while (lengths != Dims{1, 1}) {
    Dims kernel;
    Dims pads{0, 0};
    for (int64_t& length : lengths) {
      kernel.push_back(pool_kernel_for(length));
      pads.push_back((kernel.back() - length % kernel.back()) % kernel.back());
      length = (length + pads.back()) / kernel.back();
      divisor *= static_cast<double>(kernel.back());
    }
    image = to.call(
        "AveragePool", {image},
        {{"kernel_shape", kernel}, {"strides", kernel}, {"pads", pads}, {"count_include_pad", int64_t{1}}});
  }
  return {image, divisor};
}

Operand scaled(Replacement& to, Operand data, double factor) {
  return factor == 1 ? data : to.call("Mul", {data, to.scalar(factor, to.type(to.input(0)))});
}

void mean_to_pools(Replacement& to) {
  const Value& data = to.input(0);
  const std::optional<Dims> axes = reduced_axes(to.node, to.shapes);
  if (!to.is_rejected_for("operator") || !axes || axes->empty() || axes->size() > 2 ||
      to.rank(data) > kImageRank || !is_floating(to.type(data)))
    return;
  const ImageAxes image = image_axes(to.rank(data));
  Dims reduced;
  Dims lengths(2 - axes->size(), 1);
  for (const int64_t axis : *axes) {
    reduced.push_back(image.places[axis]);
    lengths.push_back(to.length(data, axis));
  }
  if (element_count(lengths) == 0) return;
  Dims order = counting(kImageRank);
  std::ranges::stable_partition(order, [&](int64_t axis) { return std::ranges::count(reduced, axis) == 0; });
  Dims back(kImageRank);
  for (const int64_t axis : counting(kImageRank)) back[order[axis]] = axis;
  auto [result, factor] = pool_down(to, to.transpose(to.unsqueeze(&data, image.added), order), lengths);
  if (to.node.is("ReduceMean")) factor /= static_cast<double>(lengths[0] * lengths[1]);
  to.give(to.squeeze(to.transpose(scaled(to, result, factor), back),
                     image.dropped_after(reduced, to.attribute<int64_t>("keepdims", 1) != 0)));
}

/// The maximum over a long window is that of the maxima over short ones. The stride comes last.
void chain_max_pools(Replacement& to, SlidingWindows windows) {
  Operand result = &to.input(0);
  for (bool is_last = false; !is_last;) {
    is_last = std::ranges::max(windows, {}, &SlidingWindow::kernel).kernel <= kLongestKernel;
    Dims kernel;
    Dims strides;
    Dims pads(4);
    for (SlidingWindow& window : windows) {
      const int64_t reach = std::min(window.kernel, kLongestKernel) - 1;
      window.pad_begin -= pads[kernel.size()] = std::min(window.pad_begin, reach);
      window.pad_end -= pads[kernel.size() + 2] = std::min(window.pad_end, reach);
      window.kernel -= reach;
      kernel.push_back(reach + 1);
      strides.push_back(is_last ? window.stride : 1);
    }
    result = to.call("MaxPool", {result}, {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}});
  }
  to.give(result);
}

/// Only windows that lie side by side, or one that covers all.
void chain_average_pools(Replacement& to, const SlidingWindows& windows) {
  Dims lengths;
  for (const SlidingWindow& window : windows) {
    const bool covers_all = window.kernel == to.length(to.input(0), std::ssize(lengths) + 2);
    int64_t rest = window.kernel;
    while (rest > 1 && rest % pool_kernel_for(rest) == 0) rest /= pool_kernel_for(rest);
    if (window.pad_begin + window.pad_end > 0 ||
        (!covers_all && (window.stride != window.kernel || rest > 1)))
      return;
    lengths.push_back(window.kernel);
  }
  const auto [mean, divisor] = pool_down(to, &to.input(0), lengths);
  to.give(scaled(to, mean, divisor / static_cast<double>(lengths[0] * lengths[1])));
}

void chain_small_pools(Replacement& to) {
  if (!to.is_rejected_for("attribute") || to.rank(to.input(0)) != kImageRank || to.node.output(1)) return;
  const SlidingWindows windows = settled_windows(to);
  const auto is_plain = [](const SlidingWindow& each) {
    return each.dilation == 1 && each.overhang == 0 && std::max(each.pad_begin, each.pad_end) < each.kernel;
  };
  if (!std::ranges::all_of(windows, is_plain) ||
      std::ranges::max(windows, {}, &SlidingWindow::kernel).kernel <= kLongestKernel)
    return;
  if (to.node.is("MaxPool")) {
    chain_max_pools(to, windows);
  } else {
    chain_average_pools(to, windows);
  }
}

/// To interpolate is to repeat each pixel, and to average over one pixel's width. An even width has no
/// centre, so two neighbours are averaged again.
void interpolate_by_pools(Replacement& to) {
  const Value& data = to.input(0);
  if (!to.is_rejected_for("unusual-scale") || to.rank(data) != kImageRank || to.opset() < 11 ||
      to.attribute<std::string>("mode") != "linear" || to.attribute<int64_t>("antialias") != 0 ||
      to.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      !to.attribute<std::string>("coordinate_transformation_mode", "half_pixel").ends_with("half_pixel"))
    return;
  const std::optional<Dims> factors = whole_resize_factors(to);
  if (!factors || (*factors)[0] * (*factors)[1] != 1) return;
  const Dims width{(*factors)[2], (*factors)[3]};
  const Operand framed = to.call("Pad", {&data, to.integers(Dims{0, 0, 1, 1, 0, 0, 1, 1}, "pads")},
                                 {{"mode", std::string("edge")}});
  const Operand scales = to.list({factors->begin(), factors->end()}, ElementType::kFloat);
  const Operand repeated =
      to.call("Resize", {framed, to.opset() < 13 ? to.list({}, ElementType::kFloat) : Operand(), scales});
  Operand result = to.call("AveragePool", {repeated}, {{"kernel_shape", width}});
  result = to.call("AveragePool", {result}, {{"kernel_shape", Dims{2 - width[0] % 2, 2 - width[1] % 2}}});
  Cuts cuts;
  for (const int64_t axis : {2, 3}) {
    const int64_t start = ((*factors)[axis] + 1) / 2;
    cuts[axis] = {start, start + to.length(*to.node.output(0), axis)};
  }
  to.give(to.call(slice_node(to, result, cuts)));
}

}  // namespace

Rules small_pool_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {lowering("mean-to-pools", "Write a mean or a sum as AveragePools of at most 8 x 8", mean_to_pools,
                   {"ReduceMean", "ReduceSum"}, kRounding),
          lowering("chain-small-pools", "Write a pool as several of at most 8 x 8", chain_small_pools,
                   {"AveragePool", "MaxPool"}, kRounding),
          lowering("interpolate-by-pools", "Write a linear Resize as a nearest one and AveragePools",
                   interpolate_by_pools, {"Resize"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
