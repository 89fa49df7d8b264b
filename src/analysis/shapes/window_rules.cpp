// Convolution, pooling and resizing. Where the specification leaves room, these follow ONNX Runtime.
#include <cmath>
#include <numeric>
#include <string>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/rules.h"
#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

using Integers = std::vector<int64_t>;

/// How a kernel moves along one spatial axis.
struct Window {
  Dim length;
  Dim extent;  ///< Of the kernel, with its dilation.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  bool pads_to_same = false;

  /// How far the kernel can move. Negative if it overhangs.
  Dim travel() const { return length + pad_begin + pad_end - extent; }
};

Integers per_axis(const NodeView& view, std::string_view name, size_t count, int64_t fallback) {
  Integers values = view.attribute(name, Integers());
  if (values.empty()) values.resize(count, fallback);
  require(values.size() == count);
  return values;
}

/// The first input's shape. Its rank is the kernel's, plus batch and channels.
Shape data_shape(const NodeView& view, size_t spatial_rank) {
  Shape shape = view.input(0).shape.value_or(Shape(spatial_rank + 2));
  require(shape.size() == spatial_rank + 2);
  return shape;
}

std::vector<Window> read_windows(const NodeView& view, const Shape& kernel) {
  const size_t rank = kernel.size();
  const Shape data = data_shape(view, rank);
  const Integers strides = per_axis(view, "strides", rank, 1);
  const Integers dilations = per_axis(view, "dilations", rank, 1);
  const auto auto_pad = view.attribute<std::string>("auto_pad", "");
  const Integers pads = auto_pad == "VALID" ? Integers(2 * rank) : per_axis(view, "pads", 2 * rank, 0);
  std::vector<Window> windows;
  windows.reserve(rank);
  for (size_t i = 0; i < rank; ++i) {
    windows.push_back({data[i + 2], (kernel[i] - 1) * dilations[i] + 1, strides[i], dilations[i], pads[i],
                       pads[rank + i], auto_pad.starts_with("SAME")});
  }
  return windows;
}

Shape kernel_of(const NodeView& view, size_t weight) {
  const Integers stated = view.attribute("kernel_shape", Integers());
  if (!stated.empty()) return {stated.begin(), stated.end()};
  require(view.shape(weight).size() > 2);
  return {view.shape(weight).begin() + 2, view.shape(weight).end()};
}

Dim weight_dim(const NodeView& view, size_t weight, int64_t axis) {
  return view.input(weight).shape ? view.dim(weight, axis) : Dim();
}

/// The division rounds toward zero, so a kernel that overhangs by less than a stride still fits once.
Dim positions(const Window& window) {
  if (window.pads_to_same) return ceil_div(window.length, window.stride);
  // An empty image is an error, so a kernel that overhangs only that one needs no such care.
  const bool can_overhang = !is_at_most(window.length - 1, window.travel());
  return (can_overhang ? trunc_div(window.travel(), window.stride)
                       : floor_div(window.travel(), window.stride)) +
         1;
}

Dim pooled_length(const Window& window, bool rounds_up) {
  // ONNX Runtime leaves the dilation out when it pads automatically.
  if (window.pads_to_same && window.dilation != 1) return Dim::symbol();
  if (window.pads_to_same || !rounds_up) return positions(window);
  // The last window has to start before the padding at the end.
  return min_of(ceil_div(window.travel(), window.stride) + 1,
                ceil_div(window.length + window.pad_begin, window.stride));
}

void infer_pool(NodeView& view) {
  const Shape kernel = kernel_of(view, 1);
  const Shape data = data_shape(view, kernel.size());
  Shape shape{data[0], data[1]};
  for (const Window& window : read_windows(view, kernel)) {
    shape.push_back(pooled_length(window, view.integer("ceil_mode", 0) != 0).as_size());
  }
  for (size_t i = 0; i < view.outputs().size(); ++i) view.set_shape(shape, i);
}

Dim transposed_length(const Window& window, int64_t output_padding) {
  const Dim unpadded = (window.length - 1) * window.stride + window.extent + output_padding;
  if (!window.pads_to_same) return unpadded - window.pad_begin - window.pad_end;
  // With a kernel shorter than the stride, ONNX Runtime falls short of the specification's size.
  return is_at_most(window.stride, window.extent + output_padding) ? window.length * window.stride
                                                                   : Dim::symbol();
}

void infer_conv_transpose(NodeView& view) {
  const Shape kernel = kernel_of(view, 1);
  Shape shape{data_shape(view, kernel.size())[0], weight_dim(view, 1, 1) * view.integer("group", 1)};
  const Integers stated = view.attribute("output_shape", Integers());
  require(stated.empty() || stated.size() >= kernel.size());
  const Integers output_padding = per_axis(view, "output_padding", kernel.size(), 0);
  const std::vector<Window> windows = read_windows(view, kernel);
  for (size_t i = 0; i < kernel.size(); ++i) {
    shape.push_back(stated.empty() ? transposed_length(windows[i], output_padding[i])
                                   : stated[stated.size() - kernel.size() + i]);
  }
  view.set_shape(std::move(shape));
}

/// Runtimes multiply in float. A scale that is a short binary fraction gives an expression.
Dim scaled_length(const Dim& length, double scale) {
  constexpr int64_t kDenominator = 8;
  constexpr double kLargest = 1e15;
  if (scale == 1) return length;
  if (const std::optional<int64_t> number = length.number()) {
    const float scaled = static_cast<float>(*number) * static_cast<float>(scale);
    return scaled >= 0 && scaled < kLargest ? Dim(static_cast<int64_t>(scaled)) : Dim::symbol();
  }
  const double eighths = scale * kDenominator;
  if (eighths <= 0 || eighths >= kLargest || eighths != std::floor(eighths)) return Dim::symbol();
  const auto numerator = static_cast<int64_t>(eighths);
  const int64_t common = std::gcd(numerator, kDenominator);
  return floor_div(float_product(length, numerator / common), kDenominator / common);
}

std::optional<std::vector<double>> read_scales(const NodeView& view) {
  if (const auto* given = view.find_attribute<std::vector<float>>("scales"))
    return std::vector<double>(given->begin(), given->end());
  const TensorPtr& scales =
      view.input(view.node().op().name == "Resize" && view.opset() >= 11 ? 2 : 1).constant;
  return scales && scales->element_count() <= kMaxContents ? read_numbers(*scales) : std::nullopt;
}

/// The new length of each resized axis.
Shape resized_lengths(const NodeView& view, const std::vector<size_t>& axes) {
  Shape lengths(axes.size());
  if (view.has_input(3) && small_count(view.input(3).shape) != 0) {
    const bool is_as_given = view.attribute<std::string>("keep_aspect_ratio_policy", "stretch") == "stretch";
    return is_as_given && view.input(3).contents ? view.contents(3) : lengths;
  }
  const std::optional<std::vector<double>> scales = read_scales(view);
  // The specification scales the cropped length, and ONNX Runtime the whole one.
  if (!scales || view.attribute<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize")
    return lengths;
  require(scales->size() == axes.size());
  for (size_t i = 0; i < axes.size(); ++i) lengths[i] = scaled_length(view.shape(0)[axes[i]], (*scales)[i]);
  return lengths;
}

void infer_resize(NodeView& view) {
  Shape shape = view.shape(0);
  const std::vector<size_t> axes = view.axes(view.input_count(), shape.size());
  const Shape lengths = resized_lengths(view, axes);
  require(lengths.size() == axes.size());
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = lengths[i].as_size();
  view.set_shape(std::move(shape));
}

}  // namespace

void infer_conv(NodeView& view, size_t weight) {
  const Shape kernel = kernel_of(view, weight);
  Shape shape{data_shape(view, kernel.size())[0], weight_dim(view, weight, 0)};
  // A convolution without positions is an error.
  for (const Window& window : read_windows(view, kernel)) shape.push_back(positions(window).as_size(1));
  view.set_shape(std::move(shape));
}

void add_window_rules(ShapeRules& rules) {
  rules.add({"Conv", "ConvInteger"}, [](NodeView& view) { infer_conv(view, 1); });
  rules.add({"QLinearConv"}, [](NodeView& view) { infer_conv(view, 3); });
  rules.add({"ConvTranspose"}, infer_conv_transpose);
  rules.add({"MaxPool", "AveragePool", "LpPool"}, infer_pool);
  rules.add({"Resize", "Upsample"}, infer_resize);
}

}  // namespace onnx_rewrite
