// Convolutions in the forms that every back end has: stated pads, two axes, friendly channel counts.
#include <algorithm>

#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

constexpr int64_t kFirstSpatialAxis = 2;

/// The overhang of a pool becomes padding.
void set_windows(NewNode& layer, std::span<const SlidingWindow> windows) {
  const auto each = [&](int64_t SlidingWindow::* field) {
    Dims list;
    for (const SlidingWindow& window : windows) list.push_back(window.*field);
    return list;
  };
  for (const char* name : {"auto_pad", "ceil_mode", "output_shape"}) erase_attribute(layer, name);
  const bool is_transposed = layer.op == "ConvTranspose";
  Dims pads = each(&SlidingWindow::pad_begin);
  for (const SlidingWindow& window : windows)
    pads.push_back(window.pad_end + (is_transposed ? 0 : window.overhang));
  set_attribute(layer, "kernel_shape", each(&SlidingWindow::kernel));
  set_attribute(layer, "strides", each(&SlidingWindow::stride));
  set_attribute(layer, "pads", pads);
  if (layer.op.starts_with("Conv")) set_attribute(layer, "dilations", each(&SlidingWindow::dilation));
  if (is_transposed) set_attribute(layer, "output_padding", each(&SlidingWindow::overhang));
}

/// An average may count its pads, but never its overhang, so then the pads become a node of their own.
void state_pads(Replacement& to) {
  if (!pads_automatically(to.node) && to.attribute<int64_t>("ceil_mode") == 0) return;
  SlidingWindows windows = settled_windows(to);
  const auto fits = [](const SlidingWindow& each) { return each.pad_end + each.overhang < each.kernel; };
  if (!to.node.is("Conv") && !std::ranges::all_of(windows, fits)) return;
  NewNode layer = to.copy();
  const auto overhangs = [](const SlidingWindow& each) { return each.overhang > 0; };
  if (to.attribute<int64_t>("count_include_pad") != 0 && std::ranges::any_of(windows, overhangs)) {
    int64_t axis = kFirstSpatialAxis;
    for (SlidingWindow& window : windows) {
      layer.inputs[0] = to.pad(layer.inputs[0], {to.type(to.input(0)), to.rank(to.input(0))}, axis++,
                               {std::exchange(window.pad_begin, 0), std::exchange(window.pad_end, 0)});
    }
    erase_attribute(layer, "count_include_pad");
  }
  set_windows(layer, windows);
  to.become(std::move(layer));
}

void crop_after_conv_transpose(Replacement& to) {
  const bool keeps_even_pads = to.is_rejected_for("uneven-pads");
  if (!keeps_even_pads && !to.is_rejected_for("padded")) return;
  SlidingWindows windows = settled_windows(to);
  Cuts cuts;
  int64_t axis = kFirstSpatialAxis;
  for (SlidingWindow& window : windows) {
    const int64_t even = keeps_even_pads ? std::min(window.pad_begin, window.pad_end) : 0;
    const Cut cut{window.pad_begin - even, window.pad_end > even ? even - window.pad_end : kOpenEnd};
    if (cut != Cut()) cuts[axis] = cut;
    window.pad_begin = window.pad_end = even;
    ++axis;
  }
  NewNode layer = to.copy();
  set_windows(layer, windows);
  const Operand whole = to.call(std::move(layer));
  to.give(cuts.empty() ? whole : to.call(slice_node(to, whole, cuts)));
}

void pad_both_ends(Replacement& to) {
  if (!to.is_rejected_for("end-pads-only")) return;
  SlidingWindows windows = settled_windows(to);
  windows.front().pad_begin = windows.front().stride;
  NewNode layer = to.copy();
  set_windows(layer, windows);
  to.give(to.slice(to.call(std::move(layer)), kFirstSpatialAxis, {.start = 1}));
}

void pad_input_channels(Replacement& to) {
  if (!to.is_rejected_for("channels-in-threes")) return;
  const std::pair tensor(to.type(to.input(0)), to.rank(to.input(1)));
  const int64_t more = 4 - to.length(to.input(1), 1) % 4;
  to.become(
      to.copy({to.pad(&to.input(0), tensor, 1, {0, more}), to.pad(&to.input(1), tensor, 1, {0, more})}));
}

void double_output_channels(Replacement& to) {
  if (!to.is_rejected_for("one-output-channel")) return;
  NewNode layer = to.copy({&to.input(0), to.concat({&to.input(1), &to.input(1)}, 1)});
  if (to.node.input(2)) {
    const Operand column = to.unsqueeze(&to.input(2), {1});
    layer.inputs[2] = to.reshape(to.concat({column, column}, 1), {-1});
  }
  to.give(to.slice(to.call(std::move(layer)), 1, {.step = 2}));
}

void dilate_kernel(Replacement& to) {
  SlidingWindows windows = settled_windows(to);
  if (std::ranges::count(windows, 1, &SlidingWindow::dilation) == std::ssize(windows)) return;
  Dims dims = to.dims(to.input(1));
  Operand weight = &to.input(1);
  int64_t axis = kFirstSpatialAxis;
  for (SlidingWindow& window : windows) {
    const Operand rows = to.reshape(weight, {-1, 1, *element_count(std::span(dims).subspan(axis + 1))});
    dims[axis] *= window.dilation;
    const Operand spread = to.pad(rows, {to.type(to.input(1)), 3}, 1, {0, window.dilation - 1});
    weight = to.slice(to.reshape(spread, {dims.begin(), dims.end()}), axis, {0, window.extent()});
    dims[axis++] = window.kernel = window.extent();
    window.dilation = 1;
  }
  NewNode layer = to.copy({&to.input(0), weight});
  set_windows(layer, windows);
  to.become(std::move(layer));
}

/// Along the depth, a ConvTranspose is a Conv over data with zeros between its planes.
Operand spread_planes(Replacement& to, SlidingWindow& depth) {
  const Value& data = to.input(0);
  const Extents shape = to.extents(data);
  Operand spread = &data;
  if (depth.stride > 1) {
    const Operand rows = to.reshape(spread, {shape[0] * shape[1] * shape[2], 1, shape[3] * shape[4]});
    spread = to.reshape(to.pad(rows, {to.type(data), 3}, 1, {0, depth.stride - 1}),
                        {shape[0], shape[1], shape[2] * depth.stride, shape[3], shape[4]});
  }
  depth.pad_begin = depth.extent() - 1 - depth.pad_begin;
  depth.pad_end = depth.extent() - depth.stride - depth.pad_end + depth.overhang;
  depth.stride = 1;
  return spread;
}

/// The planes of the depth join the batch, and the kernel's places along it join the channels.
void convolve_by_planes(Replacement& to) {
  const Value& data = to.input(0);
  const bool is_about_axes = to.is_rejected_for("rank") || to.is_rejected_for("grouped-3d") ||
                             to.is_rejected_for("unequal-3d-pads") || to.is_rejected_for("dilated-3d");
  if (to.rank(data) != 5 || !is_about_axes) return;
  const SlidingWindows windows = settled_windows(to);
  const bool is_transposed = to.node.is("ConvTranspose");
  SlidingWindow depth = windows.front();
  const Operand planes = is_transposed ? spread_planes(to, depth) : &data;
  const Extents shape = to.extents(data);
  const Dims kernel = to.dims(to.input(1));
  const int64_t channels = is_transposed ? kernel[0] : kernel[1] * to.attribute<int64_t>("group", 1);
  const Operand padded =
      to.pad(to.transpose(planes, {0, 2, 1, 3, 4}), {to.type(data), 5}, 1, {depth.pad_begin, depth.pad_end});
  Operands taps = taps_of(to, padded, 1, depth);
  for (Operand& tap : taps) tap = to.reshape(tap, {-1, 1, shape[3], shape[4]});
  if (is_transposed) std::ranges::reverse(taps);
  const Operand weight = is_transposed ? to.reshape(to.transpose(&to.input(1), {0, 2, 1, 3, 4}),
                                                    {-1, kernel[1], kernel[3], kernel[4]})
                                       : to.reshape(&to.input(1), {kernel[0], -1, kernel[3], kernel[4]});
  NewNode layer =
      to.copy({to.reshape(to.concat(taps, 1), {-1, channels * depth.kernel, shape[3], shape[4]}), weight});
  set_windows(layer, std::span(windows).subspan(1));
  const Operand flat = to.call(std::move(layer));
  Extents result = to.extents(*to.node.output(0));
  for (const int64_t axis : {3, 4}) {
    if (!result[axis].is_static()) result[axis].axes = {{flat, axis - 1}};
  }
  const int64_t maps = to.length(*to.node.output(0), 1);
  to.give(to.transpose(to.reshape(flat, {shape[0], -1, maps, result[3], result[4]}), {0, 2, 1, 3, 4}));
}

}  // namespace

SlidingWindows settled_windows(const Replacement& to) {
  const SlidingWindows windows = windows_of(to.node, to.shapes);
  if (windows.empty() || std::ssize(windows) != to.rank(to.input(0)) - kFirstSpatialAxis)
    refuse("unknown-kernel", "its kernel or its pads are not known for certain");
  const auto waiting = std::ranges::find_if(windows, &SlidingWindow::awaits_length);
  if (waiting != windows.end()) to.refuse_dynamic(to.input(0), waiting - windows.begin() + kFirstSpatialAxis);
  return windows;
}

Operands taps_of(Replacement& to, Operand padded, int64_t axis, const SlidingWindow& window) {
  constexpr int64_t kMostTaps = 256;
  if (window.kernel > kMostTaps) refuse("too-large", "its kernel is longer than {}", kMostTaps);
  Operands taps;
  for (int64_t start = 0; start < window.extent(); start += window.dilation) {
    const int64_t left = window.extent() - 1 - start;
    taps.push_back(to.slice(padded, axis, {start, left > 0 ? -left : kOpenEnd, window.stride}));
  }
  return taps;
}

Rules convolution_rules() {
  return {
      lowering("state-pads", "Write auto_pad and ceil_mode as pads", state_pads,
               {"AveragePool", "Conv", "MaxPool"}, Fidelity::kRounding),
      lowering("crop-after-conv-transpose", "Give a ConvTranspose even pads or none, and slice off the rest",
               crop_after_conv_transpose, {"ConvTranspose"}),
      lowering("pad-both-ends", "Pad a Conv at the start too, and slice that off", pad_both_ends, {"Conv"},
               Fidelity::kRounding),
      lowering("pad-input-channels", "Give a Conv channels of zeros, up to a multiple of 4",
               pad_input_channels, {"Conv"}, Fidelity::kRounding),
      lowering("double-output-channels", "Give a ConvTranspose two channels for each group, and keep one",
               double_output_channels, {"ConvTranspose"}, Fidelity::kRounding),
      lowering("dilate-kernel", "Put the dilation of a ConvTranspose into its weight, as zeros",
               dilate_kernel, {"ConvTranspose"}, Fidelity::kRounding),
      lowering("convolve-by-planes", "Write a convolution over three axes as one over two",
               convolve_by_planes, {"Conv", "ConvTranspose"}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
