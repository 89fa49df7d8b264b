// A Resize is separable, and linear in its data. So the same Resize of a constant says what it does along one
// axis, whatever its modes are: that of 0, 1, 2... gives the places that it reads, and that of an identity
// matrix its weights.
#include <cmath>

#include "analysis/shapes/shapes.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

void spell_out_resize_axes(Replacement& to) {
  if (!to.is_rejected_for("listed-axes")) return;
  NewNode resize = to.copy();
  if (to.node.input(3)) {
    Dims axes = to.attribute<Dims>("axes");
    for (int64_t& axis : axes) axis = to.from_front(axis);
    set_attribute(resize, "axes", axes);
  } else if (const auto scales = resize_scales(to.node, to.shapes);
             scales && to.attribute<std::string>("coordinate_transformation_mode") != "tf_crop_and_resize") {
    erase_attribute(resize, "axes");
    resize.inputs = {&to.input(0), {}, to.list(*scales, ElementType::kFloat)};
  } else {
    return;
  }
  to.become(std::move(resize));
}

/// Where each pixel is only repeated, the two usual sets of modes give the same.
void swap_nearest_modes(Replacement& to) {
  const auto coordinates = to.attribute<std::string>("coordinate_transformation_mode", "half_pixel");
  const auto rounding = to.attribute<std::string>("nearest_mode", "round_prefer_floor");
  const bool is_from_corner = coordinates == "asymmetric" && rounding == "floor";
  const bool is_from_centre = coordinates.ends_with("half_pixel") && rounding.starts_with("round");
  if (to.opset() < 11 || to.attribute<std::string>("mode", "nearest") != "nearest" ||
      (!is_from_corner && !is_from_centre) ||
      to.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch")
    return;
  if (!whole_resize_factors(to)) return;
  NewNode resize = to.copy();
  set_attribute(resize, "coordinate_transformation_mode",
                std::string(is_from_corner ? "half_pixel" : "asymmetric"));
  set_attribute(resize, "nearest_mode", std::string(is_from_corner ? "round_prefer_floor" : "floor"));
  to.become(std::move(resize));
}

class AxisResizer {
 public:
  explicit AxisResizer(Replacement& to)
      : to_(to),
        rank_(to.rank(to.input(0))),
        scales_(resize_scales(to.node, to.shapes)),
        crops_(to.attribute<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize") {
    if (!scales_ && !to.node.input(3)) refuse("not-constant", "its scales are known only at run time");
  }

  Operand resize(Operand data, int64_t axis) {
    const bool keeps_length =
        scales_ ? (*scales_)[axis] == 1 : to_.shapes.same_dim(to_.input(0), axis, *to_.node.output(0), axis);
    if (keeps_length) return data;
    const auto mode = to_.attribute<std::string>("mode", "nearest");
    if (crops_ || mode == "cubic" || to_.attribute<int64_t>("antialias") != 0) return weigh_all(data, axis);
    const int64_t length = to_.length(to_.input(0), axis);
    const Operand places = to_.reshape(resized_rows(to_.positions(length, kFloat), 1, axis), {-1});
    return mode == "nearest" ? take(data, places, axis) : blend_neighbours(data, places, axis);
  }

 private:
  static constexpr ElementType kFloat = ElementType::kFloat;

  Operand take(Operand data, Operand places, int64_t axis) {
    return to_.gather(data, to_.cast(places, index_type(to_)), axis);
  }

  Operand blend_neighbours(Operand data, Operand places, int64_t axis) {
    const Operand before = to_.call("Floor", {places});
    const Operand after =
        to_.call("Min", {to_.call("Ceil", {places}), to_.scalar(to_.length(to_.input(0), axis) - 1, kFloat)});
    const Operand fraction = to_.call("Sub", {places, before});
    Extents along_axis(rank_ - axis);
    along_axis.front() = -1;
    const auto weighted = [&](Operand neighbour, Operand weight) {
      return to_.call("Mul", {take(data, neighbour, axis),
                              to_.cast(to_.reshape(weight, along_axis), to_.type(to_.input(0)))});
    };
    return to_.call("Add", {weighted(before, to_.call("Sub", {to_.scalar(1, kFloat), fraction})),
                            weighted(after, fraction)});
  }

  Operand weigh_all(Operand data, int64_t axis) {
    constexpr int64_t kLongest = 4096;
    const int64_t length = to_.length(to_.input(0), axis);
    const Operand places = to_.positions(length, kFloat);
    if (length > kLongest) refuse("too-large", "its weights would be a matrix of over {} rows", kLongest);
    const Operand identity = to_.cast(to_.call("Equal", {to_.unsqueeze(places, {1}), places}), kFloat);
    const ElementType type = to_.type(to_.input(0));
    const Operand weights = to_.cast(to_.reshape(resized_rows(identity, length, axis), {length, -1}), type);
    Dims swap = counting(rank_);
    std::swap(swap[axis], swap.back());
    Operand result = to_.call("MatMul", {to_.transpose(data, swap), weights});
    if (const auto outside = to_.attribute<float>("extrapolation_value"); crops_ && outside != 0) {
      const Operand is_outside =
          to_.call("Sub", {to_.scalar(1, type), to_.reduce("ReduceSum", weights, {0})});
      result = to_.call("Add", {result, to_.call("Mul", {is_outside, to_.scalar(outside, type)})});
    }
    return to_.transpose(result, swap);
  }

  /// Resizes each row as the node does that axis. ONNX Runtime only copies where the shape stays, so the rows
  /// are doubled unless the node's shape stays too.
  Operand resized_rows(Operand rows, int64_t count, int64_t axis) {
    NewNode resize = to_.copy();
    for (const char* name : {"axes", "extrapolation_value"}) erase_attribute(resize, name);
    const double copies = have_same_shape(to_.input(0), *to_.node.output(0), to_.shapes) ? 1 : 2;
    const Operand image = to_.reshape(rows, {count, 1, 1, -1});
    const Operand scales = to_.list(
        scales_ ? std::vector<double>{1, 1, copies, (*scales_)[axis]} : std::vector<double>(), kFloat);
    resize.inputs = to_.opset() < 11 ? Operands{image, scales} : Operands{image, region(axis), scales};
    if (!scales_) {
      if (to_.opset() >= 13) resize.inputs[2] = {};
      resize.inputs.push_back(to_.sizes({count, 1, 1, to_.length(*to_.node.output(0), axis)}));
    }
    return to_.slice(to_.call(std::move(resize)), 2, {0, 1});
  }

  Operand region(int64_t axis) {
    if (!crops_) return to_.opset() < 13 ? to_.list({}, kFloat) : Operand();
    const auto end = [&](int64_t place) {
      return to_.cast(to_.slice(&to_.input(1), 0, {place, place + 1}), kFloat);
    };
    return to_.concat(
        {to_.list({0, 0, 0}, kFloat), end(axis), to_.list({1, 1, 1}, kFloat), end(rank_ + axis)}, 0);
  }

  Replacement& to_;
  int64_t rank_;
  std::optional<std::vector<double>> scales_;
  bool crops_;
};

void resize_by_axes(Replacement& to) {
  const bool crops = to.attribute<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize";
  if (to.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      to.rank(to.input(0)) < 2 || (crops && to.node.attribute("axes")) ||
      !is_floating(to.type(to.input(0))) || to.is_rejected_for("listed-axes"))
    return;
  AxisResizer resizer(to);
  Operand result = &to.input(0);
  for (int64_t axis = to.rank(to.input(0)) - 1; axis >= 0; --axis) {
    if (crops && axis >= 2 && to.shapes.same_dim(to.input(0), axis, *to.node.output(0), axis))
      refuse("unsupported-form", "it may crop an axis whose length stays, on which runtimes differ");
    result = resizer.resize(result, axis);
  }
  to.give(result);
}

}  // namespace

std::optional<Dims> whole_resize_factors(const Replacement& to) {
  constexpr int64_t kLongest = 1 << 20;  // Further on, the rounding of a float may pick a neighbour.
  const auto scales = resize_scales(to.node, to.shapes);
  Dims factors;
  for (const int64_t axis : counting(to.rank(to.input(0)))) {
    const int64_t before = to.length(to.input(0), axis);
    const int64_t after = to.length(*to.node.output(0), axis);
    if (before == 0 || after == 0 || after % before != 0 || after > kLongest ||
        (scales && std::trunc((*scales)[axis]) != (*scales)[axis]))
      return std::nullopt;
    factors.push_back(after / before);
  }
  return factors;
}

Rules resize_rules() {
  return {
      lowering("spell-out-resize-axes", "Give a Resize a scale for each axis, or axes that are not negative",
               spell_out_resize_axes, {"Resize"}),
      lowering("swap-nearest-modes", "Give a Resize that repeats pixels other modes that do the same",
               swap_nearest_modes, {"Resize"}),
      lowering("resize-by-axes", "Write a Resize as Gathers or a MatMul for each axis", resize_by_axes,
               {"Resize"}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
