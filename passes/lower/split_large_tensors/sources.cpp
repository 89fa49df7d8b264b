#include "passes/lower/split_large_tensors/sources.h"

#include <algorithm>

#include "analysis/operators/axes.h"
#include "analysis/operators/kinds.h"
#include "ir/graph.h"
#include "ops/slice.h"

namespace onnx_rewrite::large {
namespace {

class AxisReader {
 public:
  AxisReader(const Node& node, int64_t axis, ShapeAnalysis& shapes)
      : node_(node),
        axis_(axis),
        shapes_(shapes),
        data_(static_dims(*node.input(0), shapes)),
        result_(static_dims(*node.output(0), shapes)) {}

  std::optional<SourceAxes> read() const {
    if (works_by_element(node_)) return broadcast(node_.inputs().size());
    if (node_.is("Expand")) return broadcast(1);
    if (node_.is("Concat")) return SourceAxes(node_.inputs().size(), axis_);
    if (node_.is("MatMul")) return of_product();
    if (node_.is_one_of({"Conv", "ConvTranspose"}) && axis_ == 1) return of_output_channels();
    if (node_.is("GridSample"))
      return axis_ < 2 ? SourceAxes{axis_, axis_ == 0 ? std::optional(axis_) : std::nullopt}
                       : SourceAxes{std::nullopt, axis_ - 1};
    if (node_.is_one_of({"BatchNormalization", "InstanceNormalization"}) && axis_ == 1) {
      SourceAxes axes(node_.inputs().size(), 0);
      axes.front() = 1;
      return axes;
    }
    const std::optional<int64_t> of_data = axis_of_data();
    if (!of_data) return std::nullopt;
    SourceAxes axes(node_.inputs().size());
    axes.front() = of_data;
    return axes;
  }

 private:
  SourceAxes broadcast(size_t count) const {
    SourceAxes axes(node_.inputs().size());
    for (size_t i = 0; i < count; ++i) {
      const Dims own = node_.input(i) ? static_dims(*node_.input(i), shapes_) : Dims();
      const int64_t axis = axis_ - std::ssize(result_) + std::ssize(own);
      if (axis >= 0 && own[axis] > 1) axes[i] = axis;
    }
    return axes;
  }

  std::optional<SourceAxes> of_product() const {
    if (data_.size() < 2 || shapes_.rank(*node_.input(1)) < 2) return std::nullopt;
    SourceAxes axes = broadcast(2);
    if (axis_ == std::ssize(result_) - 1) axes[0].reset();
    if (axis_ == std::ssize(result_) - 2) axes[1].reset();
    return axes;
  }

  std::optional<SourceAxes> of_output_channels() const {
    const auto groups = node_.attribute_or<int64_t>("group", 1);
    const bool is_depthwise = groups == data_[1] && groups == result_[1];
    if (groups != 1 && !is_depthwise) return std::nullopt;
    SourceAxes axes{is_depthwise ? std::optional<int64_t>(1) : std::nullopt,
                    node_.is("Conv") || is_depthwise ? 0 : 1, 0};
    axes.resize(node_.inputs().size());
    return axes;
  }

  int64_t own_axis(int64_t fallback) const {
    return axis_from_front(node_.attribute_or("axis", fallback).value_or(0), *node_.input(0), shapes_)
        .value_or(0);
  }

  /// For the operators that need a part of their first input alone.
  std::optional<int64_t> axis_of_data() const {
    if (only_reshapes(node_)) return axis_before_reshape();
    if (node_.is("Transpose")) {
      const std::optional<Dims> order = permutation_of(node_, shapes_);
      return order ? std::optional((*order)[axis_]) : std::nullopt;
    }
    if (node_.op().name.starts_with("Reduce") || node_.is_one_of({"ArgMax", "ArgMin"}))
      return axis_before_reduction();
    return leaves_axis_alone() ? std::optional(axis_) : std::nullopt;
  }

  bool leaves_axis_alone() const {
    const int64_t rank = std::ssize(data_);
    if (node_.is_one_of({"Conv", "ConvTranspose", "DepthToSpace"})) return axis_ == 0;
    if (node_.is_one_of({"AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"})) return axis_ < 2;
    if (node_.is("LayerNormalization"))
      return axis_ < own_axis(-1) && shapes_.rank(*node_.input(1)) <= rank - own_axis(-1);
    if (node_.is_one_of({"LogSoftmax", "Softmax"}))
      return node_.graph().opset() < 13 ? axis_ < own_axis(1) : axis_ != own_axis(-1);
    if (node_.is("Gather")) return axis_ < own_axis(0);
    if (node_.is("Slice")) return read_cuts(node_, shapes_) && !read_cuts(node_, shapes_)->contains(axis_);
    if (node_.is("Pad")) {
      const Dims pads = listed_integers(node_, "pads", 1).value_or(Dims());
      return !node_.input(3) && std::ssize(pads) == 2 * rank && pads[axis_] == 0 && pads[rank + axis_] == 0;
    }
    if (!node_.is("Resize") || node_.attribute("axes") ||
        node_.attribute_or<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch" ||
        node_.attribute_or<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize")
      return false;
    const auto scales = resize_scales(node_, shapes_);
    return scales ? (*scales)[axis_] == 1 : node_.input(3) && data_[axis_] == result_[axis_];
  }

  /// The one with as many elements outside it.
  std::optional<int64_t> axis_before_reshape() const {
    const auto outer = [](const Dims& dims, int64_t axis) {
      return element_count(std::span(dims).first(axis));
    };
    for (const int64_t axis : counting(std::ssize(data_))) {
      if (data_[axis] > 1 && outer(data_, axis) == outer(result_, axis_)) return axis;
    }
    return std::nullopt;
  }

  std::optional<int64_t> axis_before_reduction() const {
    const std::optional<Dims> reduced = reduced_axes(node_, shapes_);
    if (!reduced || !node_.is_standard()) return std::nullopt;
    Dims kept = counting(std::ssize(data_));
    std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(*reduced, axis) > 0; });
    return result_.size() == data_.size() ? axis_ : kept[axis_];
  }

  const Node& node_;
  int64_t axis_;
  ShapeAnalysis& shapes_;
  Dims data_;
  Dims result_;
};

}  // namespace

Dims static_dims(const Value& value, ShapeAnalysis& shapes) { return *numbers_of(*shapes.of(value).shape); }

std::optional<SourceAxes> source_axes(const Node& node, int64_t axis, ShapeAnalysis& shapes) {
  return AxisReader(node, axis, shapes).read();
}

}  // namespace onnx_rewrite::large
