// Each test is asked only about nodes that have their first input and their first output.
#include "target/forms.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/operators/einsum.h"
#include "analysis/operators/kinds.h"
#include "analysis/operators/windows.h"
#include "analysis/quantization.h"
#include "analysis/ranges/float_ranges.h"
#include "analysis/shapes/buffers.h"
#include "analysis/shapes/shapes.h"
#include "analysis/walk.h"
#include "ir/elements.h"
#include "ir/float16.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

std::optional<int64_t> rank_of(const Value* value, FormContext& in) {
  return value ? in.shapes.rank(*value) : std::nullopt;
}

std::optional<int64_t> length_of(const Value* value, int64_t axis, FormContext& in) {
  return value ? in.shapes.static_dim(*value, axis) : std::nullopt;
}

int64_t integer_of(const Node& node, std::string_view attribute, int64_t fallback) {
  return node.attribute_or(attribute, fallback).value_or(fallback);
}

bool has_negative(const Dims& numbers) {
  return std::ranges::any_of(numbers, [](int64_t each) { return each < 0; });
}

bool any_window(const Node& node, FormContext& in, const std::predicate<SlidingWindow> auto& test) {
  return std::ranges::any_of(windows_of(node, in.shapes), test);
}

bool steps_back(const Node& slice, FormContext& /*in*/) {
  return has_negative(listed_integers(slice, "steps", 4).value_or(Dims{-1}));
}

bool lists_axes_out_of_order(const Node& slice, FormContext& in) {
  const std::optional<int64_t> rank = rank_of(slice.input(0), in);
  std::optional<Dims> axes = listed_integers(slice, "axes", 3);
  if (!axes || !rank) return false;
  if (axes->empty()) {
    const std::optional<Dims> starts = listed_integers(slice, "starts", 1);
    return (starts ? std::ssize(*starts) : length_of(slice.input(1), 0, in)) != rank;
  }
  return !std::ranges::is_sorted(*axes, {}, [&](int64_t axis) { return axis < 0 ? axis + *rank : axis; });
}

bool ends_before_its_start(const Node& slice, FormContext& in) {
  return byte_size(in.shapes.of(*slice.output(0))) == 0U && byte_size(in.shapes.of(*slice.input(0))) != 0U &&
         listed_integers(slice, "starts", 1) != listed_integers(slice, "ends", 2);
}

bool leaves_sizes_to_the_runtime(const Node& split, FormContext& in) {
  const int64_t axis = integer_of(split, "axis", 0);
  return !split.input(1) && !split.attribute("split") && (axis < 0 || !length_of(split.input(0), axis, in));
}

bool names_its_axes(const Node& node, FormContext& /*in*/) {
  const Dims axes = (node.is("Pad") ? listed_integers(node, "axes", 3) : node.attribute_or<Dims>("axes", {}))
                        .value_or(Dims());
  return has_negative(axes) || (node.is("Resize") && !axes.empty() && !node.input(3));
}

bool flattens_several_axes(const Node& softmax, FormContext& in) {
  const int64_t axis = integer_of(softmax, "axis", 1);
  return softmax.graph().opset() < 13 && axis != -1 && rank_of(softmax.input(0), in) != axis + 1;
}

/// Those of the static axes, or of the dynamic ones.
bool rounds_a_size_down(const Node& resize, FormContext& in, bool is_dynamic) {
  const std::vector<double> scales = resize_scales(resize, in.shapes).value_or(std::vector<double>());
  return std::ranges::any_of(counting(std::ssize(scales)), [&](int64_t axis) {
    const std::optional<int64_t> length = length_of(resize.input(0), axis, in);
    if (!length) return is_dynamic && scales[axis] != std::floor(scales[axis]);
    const auto size = static_cast<double>(*length);
    return !is_dynamic &&
           std::round(size * scales[axis]) != std::floor(static_cast<float>(size * scales[axis]));
  });
}

bool is_nearest(const Node& resize) {
  return resize.attribute_or<std::string>("mode", "nearest") == "nearest";
}

bool has_inexact_scale(const Node& resize, FormContext& in) {
  const std::vector<double> scales = resize_scales(resize, in.shapes).value_or(std::vector<double>());
  const bool takes_first =
      resize.attribute_or<std::string>("coordinate_transformation_mode", "") == "pytorch_half_pixel";
  return std::ranges::any_of(counting(rank_of(resize.input(0), in).value_or(0)), [&](int64_t axis) {
    const std::optional<int64_t> before = length_of(resize.input(0), axis, in);
    const std::optional<int64_t> after = length_of(resize.output(0), axis, in);
    if (!before || !after) return false;
    return (takes_first && after == 1 && before > 1) ||
           (!scales.empty() &&
            std::abs(static_cast<double>(*before) * scales[axis] - static_cast<double>(*after)) > 1e-3);
  });
}

bool is_unusual_nearest(const Node& resize, FormContext& /*in*/) {
  return is_nearest(resize) && resize.graph().opset() >= 11 &&
         (resize.attribute_or<std::string>("coordinate_transformation_mode", "") != "asymmetric" ||
          resize.attribute_or<std::string>("nearest_mode", "") != "floor");
}

bool resizes_leading_axes(const Node& resize, FormContext& in) {
  if (rank_of(resize.input(0), in) < 4) return false;
  if (const auto scales = resize_scales(resize, in.shapes)) return (*scales)[0] != 1 || (*scales)[1] != 1;
  return std::ranges::any_of(counting(2), [&](int64_t axis) {
    const std::optional<int64_t> after = length_of(resize.output(0), axis, in);
    return after && length_of(resize.input(0), axis, in).value_or(*after) != after;
  });
}

bool has_vector_operand(const Node& product, FormContext& in) {
  return rank_of(product.input(0), in) == 1 || rank_of(product.input(1), in) == 1;
}

bool has_scalar_bias(const Node& gemm, FormContext& in) { return rank_of(gemm.input(2), in) == 0; }

bool mixes_types(const Node& node, FormContext& in) {
  const ElementType second = node.input(1) ? in.shapes.element_type(*node.input(1)) : ElementType::kUndefined;
  const ElementType first = in.shapes.element_type(*node.input(0));
  return first != second && first != ElementType::kUndefined && second != ElementType::kUndefined;
}

bool broadcasts_at_one_rank(const Node& node, FormContext& in) {
  const auto has_that_rank = [&](const Value* input) {
    return rank_of(input, in) && rank_of(input, in) == rank_of(node.input(0), in);
  };
  const auto has_that_shape = [&](const Value* input) {
    return have_same_shape(*input, *node.input(0), in.shapes);
  };
  return std::ranges::all_of(node.inputs(), has_that_rank) &&
         !std::ranges::all_of(node.inputs(), has_that_shape);
}

bool changes_rank(const Node& node, FormContext& in) {
  return rank_of(node.input(0), in) != rank_of(node.output(0), in) ||
         byte_size(in.shapes.of(*node.output(0))) == 0U;
}

bool reduces_no_axis(const Node& node, FormContext& in) { return reduced_axes(node, in.shapes) == Dims(); }

/// JSEP has a second kernel for long reductions and for those with an `axes` input, and takes the first axes
/// for all that remain.
bool has_length_in_its_shader(const Node& node, FormContext& in) {
  constexpr int64_t kMostRowsOfOtherKernel = 1024;
  const Dims axes = node.attribute_or<Dims>("axes", {}).value_or(Dims());
  double rows = 1;
  for (const int64_t axis : counting(std::ssize(axes))) {
    if (std::ranges::count(axes, axis) == 0)
      rows *= static_cast<double>(length_of(node.input(0), axis, in).value_or(1));
  }
  return (node.is_one_of({"ArgMax", "ArgMin"}) || rows > kMostRowsOfOtherKernel) &&
         in.reduces_other_lengths_too(node);
}

bool broadcasts_its_scale(const Node& norm, FormContext& in) {
  const std::optional<Shape>& shape = in.shapes.of(*norm.input(0)).shape;
  const auto axis = axis_from_front(integer_of(norm, "axis", -1), *norm.input(0), in.shapes);
  const auto dims = shape && axis && *axis < std::ssize(*shape) ? numbers_of(std::span(*shape).subspan(*axis))
                                                                : std::nullopt;
  return dims && std::ranges::any_of(norm.inputs().subspan(1), [&](const Value* factor) {
           const auto own =
               factor ? numbers_of(in.shapes.of(*factor).shape.value_or(Shape(1))) : std::nullopt;
           return own && element_count(*own) != element_count(*dims);
         });
}

bool lacks_bias_after_add(const Node& norm, FormContext& /*in*/) {
  return !norm.input(2) && producer_if(origin_of(norm.input(0)), "Add");
}

/// The plain ones are explicit, broadcast nothing, and sum over at most one label, which every input has.
bool is_irregular_einsum(const Node& einsum, FormContext& in) {
  const std::string text = einsum.attribute_or<std::string>("equation", "").value_or("");
  const std::optional<Equation> equation = equation_of(einsum, in.shapes);
  if (!equation || equation->output.empty() || text.find("->") == std::string::npos ||
      text.find('.') != std::string::npos)
    return true;
  std::map<char, std::set<int64_t>> lengths;
  std::map<char, size_t> sums;
  for (size_t i = 0; i < equation->inputs.size(); ++i) {
    int64_t axis = 0;
    for (const char label : equation->inputs[i]) {
      if (const auto length = length_of(einsum.input(i), axis++, in)) lengths[label].insert(*length);
      if (equation->output.find(label) == std::string::npos) ++sums[label];
    }
  }
  return std::ranges::any_of(lengths, [](const auto& entry) { return entry.second.size() > 1; }) ||
         sums.size() > 1 || (sums.size() == 1 && sums.begin()->second != equation->inputs.size());
}

bool is_pointwise(const SlidingWindow& window) { return window.kernel == 1 && window.stride == 1; }

bool reads_channels_in_threes(const Node& conv, FormContext& in) {
  const int64_t channels = length_of(conv.input(1), 1, in).value_or(0);
  const auto needs_window = [](const SlidingWindow& each) {
    return !is_pointwise(each) || each.dilation > 1 || each.pad_begin > 0;
  };
  return channels > 3 && channels % 3 == 0 && channels % 4 != 0 && integer_of(conv, "group", 1) == 1 &&
         length_of(conv.input(1), 0, in).value_or(0) % 4 == 0 && rank_of(conv.input(1), in) < 5 &&
         any_window(conv, in, needs_window);
}

/// The runtime merges a Pad of zeros into the Conv that reads it.
bool pads_only_at_the_end(const Node& conv, FormContext& in) {
  const SlidingWindows windows = windows_of(conv, in.shapes);
  const size_t rank = windows.size() + 2;
  const Value* data = conv.input(0);
  Dims pads(2 * rank);
  if (const Node* pad = producer_if(origin_of(data), "Pad");
      pad && pad->attribute_or<std::string>("mode", "constant") == "constant") {
    if (const auto own = listed_integers(*pad, "pads", 1); own && own->size() == pads.size()) pads = *own;
    data = pad->input(0);
  }
  bool has_end = false;
  bool covers_data = true;
  for (size_t axis = 2; axis < rank; ++axis) {
    const SlidingWindow& window = windows[axis - 2];
    if (window.pad_begin + pads[axis] > 0) return false;
    has_end |= window.pad_end + pads[rank + axis] >= window.stride;
    covers_data &= length_of(data, static_cast<int64_t>(axis), in) == window.kernel;
  }
  return has_end && integer_of(conv, "group", 1) == 1 &&
         (covers_data || std::ranges::all_of(windows, is_pointwise));
}

bool pads_by_less_than_nothing(const Node& node, FormContext& in) {
  return pads_automatically(node) &&
         any_window(node, in, [](const SlidingWindow& each) { return each.stride > each.extent(); });
}

bool is_grouped_3d(const Node& conv, FormContext& in) {
  return rank_of(conv.input(0), in) == 5 && integer_of(conv, "group", 1) > 1;
}

bool has_unequal_3d_pads(const Node& conv, FormContext& /*in*/) {
  const Dims pads = conv.attribute_or<Dims>("pads", {}).value_or(Dims());
  return pads.size() == 6 && std::ranges::count(pads, pads.front()) != 6;
}

bool pads_unevenly(const Node& node, FormContext& in) {
  const bool is_transposed = node.is("ConvTranspose");
  return pads_automatically(node) || node.attribute("output_shape") ||
         any_window(node, in, [&](const SlidingWindow& each) {
           return each.pad_begin != each.pad_end || (!is_transposed && each.overhang > 0);
         });
}

bool makes_one_channel_of_several(const Node& conv, FormContext& in) {
  const int64_t groups = std::max<int64_t>(integer_of(conv, "group", 1), 1);
  const int64_t inputs = length_of(conv.input(1), 0, in).value_or(0) / groups;
  return length_of(conv.input(1), 1, in) == 1 && (inputs == 2 || (inputs > 1 && groups > 1));
}

bool has_optional_weights(const Node& layer, FormContext& /*in*/) {
  return layer.input(3) || layer.input(4) || layer.input(7);
}

/// Blocks are fine, unless they are unsigned and have zero points.
bool dequantizes_bytes(const Node& node, FormContext& in) {
  const ElementType type = in.shapes.element_type(*node.input(0));
  if (integer_of(node, "block_size", 0) > 0) return type == ElementType::kUint8 && node.input(2);
  return type == ElementType::kInt8 || type == ElementType::kUint8;
}

bool is_dilated_3d(const Node& conv, FormContext& in) {
  return rank_of(conv.input(0), in) == 5 &&
         any_window(conv, in, [](const SlidingWindow& each) { return each.dilation > 1; });
}

bool may_be_negative(const Value* value, FormContext& in) {
  return value && !producer_if(value, "Abs") && in.ranges.of(*value).bounds.low < 0;
}

/// Floats that a Gather takes by a list of indices are right.
bool may_have_negative_indices(const Node& gather, FormContext& in) {
  const bool is_plain = gather.is("Gather") && is_floating(in.shapes.element_type(*gather.input(0))) &&
                        rank_of(gather.input(1), in) != 0;
  return !is_plain && !constant_of(gather.input(1)) && may_be_negative(gather.input(1), in);
}

bool may_divide_a_negative(const Node& div, FormContext& in) {
  return is_integer(in.shapes.element_type(*div.input(0))) && constant_of(div.input(1)) &&
         may_be_negative(div.input(0), in);
}

bool casts_indirectly(const Node& cast, FormContext& in) {
  using enum ElementType;
  const ElementType from = in.shapes.element_type(*cast.input(0));
  const ElementType to = in.shapes.element_type(*cast.output(0));
  if (to == kBool) return is_integer(from) && !Bounds{0, 1}.contains(in.ranges.of(*cast.input(0)).bounds);
  return from == kUint8 && is_floating(to);
}

/// A negative one is taken for a mask, which works as well once it saturates.
bool has_constant_beyond_float16(const Node& node, FormContext& /*in*/) {
  return std::ranges::any_of(node.inputs(), [](const Value* input) {
    const TensorPtr tensor = constant_of(input);
    const bool is_few_floats = tensor && is_floating(tensor->type) && tensor->element_count() <= kMaxContents;
    const auto numbers = is_few_floats ? read_numbers(*tensor) : std::nullopt;
    return numbers && std::ranges::any_of(*numbers, [](double each) { return each > kLargestFloat16; });
  });
}

bool normalizes_several_axes(const Node& norm, FormContext& in) {
  const int64_t axis = integer_of(norm, "axis", -1);
  return axis != -1 && rank_of(norm.input(0), in) != axis + 1;
}

bool has_negative_pads(const Node& pad, FormContext& /*in*/) {
  return has_negative(listed_integers(pad, "pads", 1).value_or(Dims()));
}

bool has_long_axis(const Node& node, FormContext& in) {
  constexpr int64_t kLongest = 16384;
  return std::ranges::any_of(counting(rank_of(node.input(0), in).value_or(0)),
                             [&](int64_t axis) { return length_of(node.input(0), axis, in) > kLongest; });
}

bool strides_over_pads(const Node& slice, FormContext& /*in*/) {
  const Dims steps = listed_integers(slice, "steps", 4).value_or(Dims());
  return producer_if(slice.input(0), "Pad") &&
         std::ranges::any_of(steps, [](int64_t step) { return step > 1; });
}

bool pads_more_at_the_start(const Node& node, FormContext& in) {
  return any_window(node, in, [](const SlidingWindow& each) { return each.pad_begin > each.pad_end; });
}

bool may_be_very_negative(const Node& node, FormContext& /*in*/) {
  constexpr double kLeastExponent = -80;
  return !is_quantized_unit(node) && float_range_of(*node.input(0)).low < kLeastExponent;
}

bool gathers_into_many_axes(const Node& gather, FormContext& in) {
  return rank_of(gather.input(1), in) > 1 && rank_of(gather.output(0), in) > 4;
}

bool has_deep_integers(const Node& node, FormContext& in) {
  const auto is_integers = [&](const Value* input) {
    return input && is_integer(in.shapes.element_type(*input));
  };
  return rank_of(node.output(0), in) > 4 && std::ranges::any_of(node.inputs(), is_integers);
}

/// No node reads the result of a draft, which may stand for an output.
bool gives_out_int64(const Node& cast, FormContext& in) {
  return (cast.output(0)->is_graph_output() || std::ranges::none_of(cast.output(0)->uses(), &Use::node)) &&
         in.shapes.element_type(*cast.output(0)) == ElementType::kInt64 &&
         in.shapes.element_type(*cast.input(0)) != ElementType::kInt32;
}

bool has_bounds_beyond_int32(const Node& slice, FormContext& /*in*/) {
  return std::ranges::any_of(std::array{"starts", "ends"}, [&](const char* name) {
    return std::ranges::any_of(slice.attribute_or<Dims>(name, {}).value_or(Dims()),
                               [](int64_t bound) { return !std::in_range<int32_t>(bound); });
  });
}

bool follows_pads_that_may_win(const Node& pool, FormContext& /*in*/) {
  const Node* pad = pool.input(0)->producer();
  while (pad && pad->is_one_of({"Cast", "Dropout", "Identity"}) && pad->input(0))
    pad = pad->input(0)->producer();
  return pad && pad->is("Pad") && pad->input(0) &&
         pad->attribute_or<std::string>("mode", "constant") == "constant" &&
         constant_number(pad->input(2)).value_or(pad->attribute_or<float>("value", 0).value_or(0)) == 0 &&
         float_range_of(*pad->input(0)).low < 0;
}

bool has_float_weights(const Node& product, FormContext& in) {
  const Value* weight = product.input(1);
  if (!weight || in.workload.kind_of(*weight) != Workload::Kind::kConstant) return false;
  const Node* source = weight->producer();
  while (source && source->input(0) && moved_inputs(*source) == Dims{0})
    source = source->input(0)->producer();
  return !is_dequantize(source);
}

bool has_pads(const Node& node, FormContext& in) {
  return any_window(node, in, [](const SlidingWindow& each) { return each.pad_begin + each.pad_end > 0; });
}

bool has_wide_kernel(const Node& conv, FormContext& in) {
  constexpr int64_t kWidest = 32;
  return any_window(conv, in, [](const SlidingWindow& each) { return each.kernel > kWidest; });
}

/// DLA repeats each pixel up to 32 times, or interpolates up to 4.
bool has_unusual_scale(const Node& resize, FormContext& in) {
  const int64_t most = is_nearest(resize) ? 32 : 4;
  return std::ranges::any_of(counting(rank_of(resize.input(0), in).value_or(0)), [&](int64_t axis) {
    const int64_t before = std::max<int64_t>(length_of(resize.input(0), axis, in).value_or(1), 1);
    const int64_t after = length_of(resize.output(0), axis, in).value_or(before);
    return after % before != 0 || after / before > most;
  });
}

bool has_zero_point(const Node& node, FormContext& /*in*/) {
  const Interval range = node.input(2) ? float_range_of(*node.input(2)) : Interval{0, 0};
  return range.low != 0 || range.high != 0;
}

bool moves_the_batch(const Node& transpose, FormContext& in) {
  const Dims order = permutation_of(transpose, in.shapes).value_or(Dims());
  return order.size() >= 4 && order.front() != 0;
}

bool casts_a_number_to_bool(const Node& cast, FormContext& in) {
  const ElementType from = in.shapes.element_type(*cast.input(0));
  return in.shapes.element_type(*cast.output(0)) == ElementType::kBool &&
         (is_floating(from) ||
          (is_integer(from) && !Bounds{0, 1}.contains(in.ranges.of(*cast.input(0)).bounds)));
}

bool leaves_as_it_is(const Value* value, int depth) {
  const auto passes_on = [&](const Use& use) {
    return use.node &&
           (!moved_inputs(*use.node).empty() || use.node->is_one_of({"ReduceMax", "ReduceMean"})) &&
           leaves_as_it_is(use.node->output(0), depth - 1);
  };
  return value && depth > 0 && (value->is_graph_output() || std::ranges::any_of(value->uses(), passes_on));
}

/// A gate inside the model bears an absolute error that a small probability does not.
bool gives_probability_after_conv(const Node& sigmoid, FormContext& /*in*/) {
  const Node* layer = sigmoid.input(0)->producer();
  return layer && layer->is_one_of({"Conv", "Gemm"}) && leaves_as_it_is(sigmoid.output(0), 6);
}

/// In its last input. So a PRelu with an 8-bit slope does not count.
bool has_16_bit_activations(const Node& node, FormContext& in) {
  const Node* dequantize = node.inputs().back() ? node.inputs().back()->producer() : nullptr;
  if (!is_quantized_unit(node) || !is_dequantize(dequantize) || !dequantize->input(0)) return false;
  const ElementType stored = in.shapes.element_type(*dequantize->input(0));
  return stored == ElementType::kUint16 || stored == ElementType::kInt16;
}

bool shares_a_quantized_constant(const Node& node, FormContext& /*in*/) {
  return std::ranges::any_of(node.inputs(), [](const Value* input) {
    const Value* stored = input && is_dequantize(input->producer()) ? input->producer()->input(0) : nullptr;
    return constant_of(stored) && are_dequantized_apart(*stored, *stored);
  });
}

/// Whether its size is dynamic, and may be that of what a search has found.
bool follows_a_search(const Value* value, FormContext& in, int& budget) {
  const Node* node = value && --budget > 0 && !byte_size(in.shapes.of(*value)) ? value->producer() : nullptr;
  if (!node || node->is_one_of({"Compress", "NonMaxSuppression", "NonZero"})) return node != nullptr;
  return std::ranges::any_of(node->inputs(),
                             [&](const Value* input) { return follows_a_search(input, in, budget); });
}

bool may_have_no_indices(const Node& node, FormContext& in) {
  int budget = 256;
  const Node* source = node.input(1) ? node.input(1)->producer() : nullptr;
  if (source && source->is("Cast") && source->input(0)) source = source->input(0)->producer();
  const bool has_spare =
      source && source->is("Concat") && byte_size(in.shapes.of(*source->inputs().back())) > 0U;
  return !has_spare && follows_a_search(node.input(1), in, budget);
}

constexpr auto kForms = std::to_array<OperatorForm>({
    {"any", "in any form", [](const Node&, FormContext&) { return true; }},
    {"negative-step", "with a negative step", steps_back},
    {"unordered-axes", "with its axes out of order or left out", lists_axes_out_of_order},
    {"crossed-bounds", "with an end before its start", ends_before_its_start},
    {"long-bounds", "with bounds beyond int32 as attributes", has_bounds_beyond_int32},
    {"after-zero-pad", "after a Pad of zeros, on data that may be negative", follows_pads_that_may_win},
    {"unstated-sizes", "without sizes, on a negative or dynamic axis", leaves_sizes_to_the_runtime},
    {"listed-axes", "with negative axes, or with axes and scales", names_its_axes},
    {"flattened-axes", "over several axes, as before opset 13", flattens_several_axes},
    {"fractional-size", "with a scale whose size is rounded down",
     [](const Node& node, FormContext& in) { return rounds_a_size_down(node, in, false); }},
    {"dynamic-fractional-size", "with a fractional scale on a dynamic axis",
     [](const Node& node, FormContext& in) { return rounds_a_size_down(node, in, true); }, true},
    {"inexact-scale", "with a scale that is not the ratio of its sizes", has_inexact_scale},
    {"unusual-nearest", "as nearest, unless that is asymmetric with floor", is_unusual_nearest},
    {"leading-axes", "along one of the first two axes", resizes_leading_axes},
    {"interpolated-leading-axes", "where it interpolates one of the first two axes",
     [](const Node& node, FormContext& in) { return !is_nearest(node) && resizes_leading_axes(node, in); }},
    {"vector-operand", "with an operand of rank 1", has_vector_operand},
    {"scalar-bias", "with a bias of rank 0", has_scalar_bias},
    {"mixed-types", "with inputs of two types", mixes_types},
    {"broadcast-at-one-rank", "where inputs of one rank are broadcast", broadcasts_at_one_rank},
    {"changed-rank", "where the output is empty, or its rank is not the data's", changes_rank},
    {"no-axes", "over no axis", reduces_no_axis},
    {"several-lengths", "over a dynamic length, or over several in one model", has_length_in_its_shader},
    {"broadcast-scale", "with a scale or a bias that is broadcast", broadcasts_its_scale},
    {"no-bias-after-add", "without a bias, after an Add", lacks_bias_after_add},
    {"irregular-equation", "with an equation other than a plain product or sum", is_irregular_einsum},
    {"channels-in-threes", "over a multiple of 3 channels that is none of 4", reads_channels_in_threes},
    {"end-pads-only", "with pads at the end alone, and a kernel of 1 or of the data's size",
     pads_only_at_the_end},
    {"negative-auto-pad", "with auto_pad and a stride above the kernel's size", pads_by_less_than_nothing},
    {"grouped-3d", "in groups over three axes", is_grouped_3d},
    {"unequal-3d-pads", "over three axes with pads that differ", has_unequal_3d_pads},
    {"uneven-pads", "with pads that are computed, or differ at the two ends", pads_unevenly},
    {"one-output-channel", "with one output channel for a group of inputs", makes_one_channel_of_several},
    {"optional-weights", "with a bias, sequence lengths or peepholes", has_optional_weights},
    {"dilated-3d", "with dilations over three axes", is_dilated_3d},
    {"negative-indices", "with indices that may be negative at run time", may_have_negative_indices},
    {"vector-indices", "with indices of rank 1",
     [](const Node& node, FormContext& in) { return rank_of(node.input(1), in) == 1; }},
    {"deep-indices", "with indices of a rank above 4",
     [](const Node& node, FormContext& in) { return rank_of(node.input(1), in) > 4; }},
    {"negative-dividend", "for an integer that may be negative, by a constant", may_divide_a_negative},
    {"indirect-cast", "from an integer to bool, or from uint8 to a float", casts_indirectly},
    {"beyond-float16", "with a constant above 65504", has_constant_beyond_float16},
    {"several-axes", "over more than the last axis", normalizes_several_axes},
    {"negative-pads", "with negative pads", has_negative_pads},
    {"long-axis", "with an axis of over 16384 elements", has_long_axis},
    {"outside-gelu", "outside a GELU",
     [](const Node& node, FormContext& in) { return in.idioms.containing(node).empty(); }},
    {"of-a-root", "after a Sqrt",
     [](const Node& node, FormContext&) { return producer_if(node.input(0), "Sqrt") != nullptr; }},
    {"unquantized", "outside Q/DQ", [](const Node& node, FormContext&) { return !is_quantized_unit(node); }},
    {"quantized", "inside Q/DQ", [](const Node& node, FormContext&) { return is_quantized_unit(node); }},
    {"quantized-below-one", "inside Q/DQ whose input cannot reach 1",
     [](const Node& node, FormContext&) {
       return is_quantized_unit(node) && float_range_of(*node.input(0)).high < 1;
     }},
    {"16-bit", "inside 16-bit Q/DQ", has_16_bit_activations},
    {"shared-constant", "with a quantized constant that has another scale elsewhere",
     shares_a_quantized_constant},
    {"maybe-no-indices", "with indices from a search, which may find none", may_have_no_indices},
    {"step-after-pad", "with a step above 1, after a Pad", strides_over_pads},
    {"more-pad-at-start", "with more padding at the start than at the end", pads_more_at_the_start},
    {"very-negative", "for numbers that may be below -80", may_be_very_negative},
    {"deep-result", "with indices of several axes and a result of a rank above 4", gathers_into_many_axes},
    {"deep-integers", "for integers of a rank above 4", has_deep_integers},
    {"int64-output", "to an int64 output, unless from int32", gives_out_int64},
    {"float-weights", "with a weight that is not quantized", has_float_weights},
    {"padded", "with pads", has_pads},
    {"wide-kernel", "with a kernel of over 32 along an axis", has_wide_kernel},
    {"unusual-scale", "unless it enlarges by a whole number, up to 32 or as linear up to 4",
     has_unusual_scale},
    {"zero-point", "with a zero point other than 0", has_zero_point},
    {"moved-batch", "where it moves the batch axis", moves_the_batch},
    {"to-bool", "from a number to bool", casts_a_number_to_bool},
    {"output-after-conv", "as an output of the model, after a Conv or a Gemm", gives_probability_after_conv},
    {"sequence-lengths", "with sequence lengths",
     [](const Node& node, FormContext&) { return node.input(4) != nullptr; }},
    {"unusual-rounding", "as nearest, unless with round_prefer_floor",
     [](const Node& node, FormContext&) {
       return is_nearest(node) &&
              node.attribute_or<std::string>("nearest_mode", "round_prefer_floor") != "round_prefer_floor";
     }},
    {"8-bit", "for 8-bit data", dequantizes_bytes},
});

/// What the runtime's cache of shaders knows of a reduction, and what it does not.
std::pair<std::string, Dims> shader_of_reduction(const Node& node, ShapeAnalysis& shapes) {
  Dims lengths = reduced_axes(node, shapes).value_or(Dims());
  const std::string key = fmt::format("{} {} {} {}", node.op().name, shapes.rank(*node.input(0)).value_or(0),
                                      integer_of(node, "keepdims", 1), fmt::join(lengths, ","));
  for (int64_t& each : lengths) each = shapes.static_dim(*node.input(0), each).value_or(-1);
  return {key, lengths};
}

}  // namespace

bool FormContext::reduces_other_lengths_too(const Node& node) {
  if (!reduced_lengths_) {
    reduced_lengths_.emplace();
    for (const auto& [other, kind] : workload.steps()) {
      const bool reduces = other->op().name.starts_with("Reduce") || other->is_one_of({"ArgMax", "ArgMin"});
      if (!reduces || other->is_removed() || !other->input(0) || kind != Workload::Kind::kData) continue;
      auto [key, lengths] = shader_of_reduction(*other, shapes);
      (*reduced_lengths_)[key].insert(std::move(lengths));
    }
  }
  const auto [key, lengths] = shader_of_reduction(node, shapes);
  const std::set<Dims>& seen = (*reduced_lengths_)[key];
  return has_negative(lengths) || seen.size() > seen.count(lengths);
}

std::span<const OperatorForm> all_forms() { return kForms; }

}  // namespace onnx_rewrite
