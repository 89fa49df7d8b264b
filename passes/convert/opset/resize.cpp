// Upsample, Resize, RoiAlign and GridSample, whose sampling points depend on the opset.
#include <algorithm>
#include <cmath>
#include <string>

#include "ir/floats.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

using Scales = std::vector<double>;

constexpr const char* kCoordinates = "coordinate_transformation_mode";

Operand scales_operand(Conversion& to, const Scales& scales, std::string_view role = "scales") {
  return to.builder.constant(make_floating_tensor(ElementType::kFloat, {std::ssize(scales)}, scales), role);
}

bool shrinks(const Scales& scales) {
  return std::ranges::any_of(scales, [](double scale) { return scale < 1; });
}

bool grows(const Scales& scales) {
  return std::ranges::any_of(scales, [](double scale) { return scale > 1; });
}

/// The scales with 1 for the axes that go the other way. `bound` is Min or Max.
Operand one_way_scales(Conversion& to, std::optional<Scales> scales, std::string_view bound) {
  if (!scales) return to.builder.call(bound, {&to.input(1), to.scalar(1, ElementType::kFloat, "one")});
  for (double& scale : *scales) scale = bound == "Min" ? std::min(scale, 1.0) : std::max(scale, 1.0);
  return scales_operand(to, *scales);
}

/// The scales that give the sizes of a Resize exactly.
Scales scales_from_sizes(const Conversion& to) {
  Scales scales;
  for (const int64_t size : to.integers(3, "sizes")) {
    const auto length = static_cast<float>(to.dim(0, std::ssize(scales)).number().value_or(0));
    const float scale = static_cast<float>(size) / length;
    if (std::floor(length * scale) != static_cast<float>(size))
      refuse("opset 10 takes only scales, and none is certain to give its sizes");
    scales.push_back(scale);
  }
  return scales;
}

/// For each axis of the data its place in the node's list of axes, or -1.
Integers places_in(const Conversion& to, const Integers& axes) {
  Integers places(to.rank(0), -1);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    if (axes[i] >= to.rank(0)) refuse("its data has no axis {}", axes[i]);
    places[to.from_front(axes[i])] = i;
  }
  return places;
}

/// A list with an entry for each axis: that of the input `index`, or else that of `others`.
Operand merged_list(Conversion& to, size_t index, Operand others, Integers places) {
  const int64_t rank = std::ssize(places);
  for (int64_t axis = 0; axis < rank; ++axis) places[axis] = places[axis] < 0 ? axis : rank + places[axis];
  const Operand both = to.builder.call("Concat", {others, &to.input(index)}, {{"axis", int64_t{0}}});
  return to.builder.call("Gather", {both, to.builder.integers(places, "places")});
}

Operand scales_of_all_axes(Conversion& to, const Integers& places) {
  const std::optional<Scales> given = to.try_numbers(2);
  Scales all(places.size(), 1);
  if (!given || std::ssize(*given) <= std::ranges::max(places))
    return merged_list(to, 2, scales_operand(to, all, "ones"), places);
  std::ranges::transform(places, all.begin(), [&](int64_t place) { return place < 0 ? 1 : (*given)[place]; });
  return scales_operand(to, all);
}

Operand sizes_of_all_axes(Conversion& to, const Integers& places) {
  const Integers given = to.try_integers(3).value_or(Integers());
  Shape all = *to.facts(0).shape;
  for (size_t axis = 0; axis < all.size(); ++axis) {
    if (places[axis] >= 0) all[axis] = places[axis] < std::ssize(given) ? Dim(given[places[axis]]) : Dim();
  }
  if (const std::optional<Integers> sizes = numbers_of(all)) return to.builder.integers(*sizes, "sizes");
  return merged_list(to, 3, to.builder.call("Shape", {&to.input(0)}), places);
}

}  // namespace

void upsample_to_input(Conversion& to) {
  const auto scales = to.take<std::vector<float>>("scales");
  to.set_input(1, scales_operand(to, Scales(scales.begin(), scales.end())));
}

void upsample_to_attribute(Conversion& to) {
  const Scales scales = to.numbers(1, "scales");
  to.set("scales", std::vector<float>(scales.begin(), scales.end()));
  to.keep_inputs(1);
}

void upsample_to_resize(Conversion& to) {
  to.rename("Resize");
  to.knowledge.upsampled.insert(to.node.output(0));
}

void resize_to_upsample(Conversion& to) {
  if (shrinks(to.numbers(1, "scales"))) refuse("it shrinks its data, which an Upsample cannot");
  to.rename("Upsample");
}

// Opset 10 leaves the coordinates open. ONNX Runtime divides by the scale, and for the nearest neighbour
// rounds down on an axis that grows and up on one that shrinks. Where both may happen, it takes two nodes.
void state_resize_coordinates(Conversion& to) {
  const Operand roi = scales_operand(to, {}, "roi");
  to.set_input(1, roi);
  to.set_input(2, &to.input(1));
  to.set(kCoordinates, std::string("asymmetric"));
  if (to.attribute<std::string>("mode", "nearest") != "nearest") return;
  const std::optional<Scales> scales = to.try_numbers(1);
  const bool may_shrink = scales ? shrinks(*scales) : !to.knowledge.upsampled.contains(to.node.output(0));
  to.set("nearest_mode", std::string(may_shrink ? "ceil" : "floor"));
  if (!may_shrink || (scales && !grows(*scales))) return;
  to.set_input(2, one_way_scales(to, scales, "Min"));
  to.then("Resize", {roi, one_way_scales(to, scales, "Max")},
          {{kCoordinates, std::string("asymmetric")}, {"nearest_mode", std::string("floor")}});
}

void drop_resize_coordinates(Conversion& to) {
  const auto mode = to.attribute<std::string>("mode", "nearest");
  const auto coordinates = to.attribute<std::string>(kCoordinates, "half_pixel");
  if (mode == "cubic" || coordinates != "asymmetric")
    refuse("opset 10 cannot sample in the mode '{}' with the coordinates '{}'", mode, coordinates);
  const bool has_sizes = !to.is_empty(3);
  if (mode == "nearest") {
    const Scales scales = has_sizes ? scales_from_sizes(to) : to.numbers(2, "scales");
    const auto rounding = to.attribute<std::string>("nearest_mode", "round_prefer_floor");
    if ((grows(scales) && rounding != "floor") || (shrinks(scales) && rounding != "ceil"))
      refuse("opset 10 has no nearest_mode '{}' for these scales", rounding);
  }
  to.become("Resize", {&to.input(0), has_sizes ? scales_operand(to, scales_from_sizes(to)) : &to.input(2)},
            {{"mode", mode}});
}

void omit_resize_operands(Conversion& to) {
  if (to.attribute<std::string>(kCoordinates) == "tf_half_pixel_for_nn")
    refuse("opset 13 dropped the coordinates 'tf_half_pixel_for_nn'");
  for (const size_t index : {1, 2}) {
    if (to.node.input(index) && to.is_empty(index)) to.set_input(index, {});
  }
}

void fill_resize_operands(Conversion& to) {
  if (!to.node.input(1)) to.set_input(1, scales_operand(to, {}, "roi"));
  if (!to.node.input(2)) to.set_input(2, scales_operand(to, {}));
}

void spell_out_resize_axes(Conversion& to) {
  const bool has_sizes = !to.is_empty(3);
  if (!has_sizes) to.drop("keep_aspect_ratio_policy");
  if (to.attribute<std::string>("mode", "nearest") == "nearest") to.drop("antialias");
  const auto axes = to.take<Integers>("axes");
  if (axes.empty()) return;
  if (to.attribute<std::string>(kCoordinates) == "tf_crop_and_resize")
    refuse("it crops along some axes only, which opset 17 cannot say");
  const Integers places = places_in(to, axes);
  to.set_input(1, {});
  to.set_input(has_sizes ? 3 : 2, has_sizes ? sizes_of_all_axes(to, places) : scales_of_all_axes(to, places));
}

void state_roi_coordinates(Conversion& to) { to.set(kCoordinates, std::string("output_half_pixel")); }

void drop_roi_coordinates(Conversion& to) {
  if (to.take<std::string>(kCoordinates, "half_pixel") != "output_half_pixel")
    refuse("before opset 16, a RoiAlign does not shift by half a pixel");
}

void shorten_grid_mode(Conversion& to) {
  const auto mode = to.attribute<std::string>("mode");
  if (mode.starts_with("bi")) to.set("mode", mode.substr(2));
}

void lengthen_grid_mode(Conversion& to) {
  const int64_t rank = to.rank(to.facts(0).shape ? 0 : 1);
  if (rank != 4) refuse("its data has rank {}, and before opset 20 has to have rank 4", rank);
  const auto mode = to.attribute<std::string>("mode");
  if (mode == "linear" || mode == "cubic") to.set("mode", "bi" + mode);
}

}  // namespace onnx_rewrite::opset
