#include "analysis/operators/windows.h"

#include <algorithm>
#include <string>

namespace onnx_rewrite {
namespace {

/// Nothing unless the attribute is absent, or has `count` elements of at least `fallback`.
std::optional<Dims> list_by_axis(const Node& node, std::string_view name, size_t count, int64_t fallback) {
  constexpr int64_t kLargest = int64_t{1} << 24;
  std::optional<Dims> list = node.attribute_or(name, Dims(count, fallback));
  const auto fits = [&](int64_t each) { return each >= fallback && each < kLargest; };
  return list && list->size() == count && std::ranges::all_of(*list, fits) ? list : std::nullopt;
}

void share_pads(SlidingWindow& window, int64_t total, const Node& node) {
  total = std::max<int64_t>(total, 0);
  const bool is_upper = node.attribute_or<std::string>("auto_pad", "") == "SAME_UPPER";
  window.pad_begin = is_upper ? total / 2 : total - total / 2;
  window.pad_end = total - window.pad_begin;
}

void pad_to_same(SlidingWindow& window, std::optional<int64_t> length, const Node& node) {
  window.awaits_length = !length && window.stride > 1 && window.extent() > 1;
  if (window.awaits_length) return;
  const int64_t last_stride = (length.value_or(1) - 1) % window.stride + 1;
  share_pads(window, window.extent() - last_stride, node);
}

/// The last window has to start before the padding at the end.
void round_up(SlidingWindow& window, std::optional<int64_t> length) {
  if (!length) {
    window.awaits_length = window.pad_end + window.stride > window.extent() && window.stride > 1;
    window.overhang = window.awaits_length ? 0 : window.stride - 1;
    return;
  }
  const int64_t travel = *length + window.pad_begin + window.pad_end - window.extent();
  const int64_t overhang = (window.stride - travel % window.stride) % window.stride;
  window.overhang = travel + overhang < *length + window.pad_begin ? overhang : 0;
}

void crop_to(SlidingWindow& window, std::optional<int64_t> length, int64_t result, const Node& node) {
  window.awaits_length = !length;
  if (!length) return;
  const int64_t excess = (*length - 1) * window.stride + window.extent() + window.overhang - result;
  share_pads(window, excess, node);
  window.overhang += std::max<int64_t>(-excess, 0);
}

}  // namespace

bool pads_automatically(const Node& node) {
  return node.attribute_or<std::string>("auto_pad", "").value_or("").starts_with("SAME");
}

SlidingWindows windows_of(const Node& node, ShapeAnalysis& shapes) {
  const auto kernel = node.attribute("kernel_shape") ? node.attribute_or<Dims>("kernel_shape", {})
                                                     : kernel_of_weight(node, shapes);
  const size_t rank = kernel ? kernel->size() : 0;
  const auto strides = list_by_axis(node, "strides", rank, 1);
  const auto dilations = list_by_axis(node, "dilations", rank, 1);
  const auto pads = list_by_axis(node, "pads", 2 * rank, 0);
  const auto overhangs = list_by_axis(node, "output_padding", rank, 0);
  const Dims result = node.attribute_or<Dims>("output_shape", {}).value_or(Dims());
  if (!strides || !dilations || !pads || !overhangs || !list_by_axis(node, "kernel_shape", rank, 1) ||
      !node.input(0) || (!result.empty() && result.size() < rank))
    return {};
  const bool is_valid = node.attribute_or<std::string>("auto_pad", "") == "VALID";
  SlidingWindows windows;
  for (size_t i = 0; i < rank; ++i) {
    SlidingWindow& window =
        windows.emplace_back((*kernel)[i], (*strides)[i], (*dilations)[i], is_valid ? 0 : (*pads)[i],
                             is_valid ? 0 : (*pads)[rank + i], (*overhangs)[i]);
    const std::optional<int64_t> length = shapes.static_dim(*node.input(0), static_cast<int64_t>(i) + 2);
    if (!result.empty()) {
      crop_to(window, length, result[result.size() - rank + i], node);
    } else if (pads_automatically(node) && node.is("ConvTranspose")) {
      share_pads(window, window.extent() + window.overhang - window.stride, node);
    } else if (pads_automatically(node)) {
      if (window.dilation > 1 && !node.input(1)) return {};  // Runtimes differ on the pads of such a pool.
      pad_to_same(window, length, node);
    } else if (node.attribute_or<int64_t>("ceil_mode", 0) != 0) {
      round_up(window, length);
    }
  }
  return windows;
}

}  // namespace onnx_rewrite
