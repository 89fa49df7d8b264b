// A Resize is separable, and linear in its data. So the same Resize of an identity matrix, which is a
// constant, gives the weights along one axis, whatever its modes are.

#include "passes/lower/operators/rules.h"
#include "rewrite/simple_patches.h"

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
    constexpr int64_t kLongest = 4096;
    const bool keeps_length =
        scales_ ? (*scales_)[axis] == 1 : to_.shapes.same_dim(to_.input(0), axis, *to_.node.output(0), axis);
    if (keeps_length) return data;
    const int64_t length = to_.length(to_.input(0), axis);
    const Operand places = to_.positions(length, ElementType::kFloat);
    if (to_.attribute<std::string>("mode", "nearest") == "nearest" && !crops_)
      return to_.gather(data, to_.cast(to_.reshape(resized_rows(places, 1, axis), {-1}), ElementType::kInt32),
                        axis);
    if (length > kLongest) refuse("too-large", "its weights would be a matrix of over {} rows", kLongest);
    const Operand identity =
        to_.cast(to_.call("Equal", {to_.unsqueeze(places, {1}), places}), ElementType::kFloat);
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

 private:
  /// Resizes each row as the node does that axis.
  Operand resized_rows(Operand rows, int64_t count, int64_t axis) {
    constexpr ElementType kFloat = ElementType::kFloat;
    NewNode resize = to_.copy();
    for (const char* name : {"axes", "extrapolation_value"}) erase_attribute(resize, name);
    const Operand image = to_.reshape(rows, {1, 1, count, -1});
    const Operand scales =
        to_.list(scales_ ? std::vector<double>{1, 1, 1, (*scales_)[axis]} : std::vector<double>(), kFloat);
    resize.inputs = to_.opset() < 11 ? Operands{image, scales} : Operands{image, region(axis), scales};
    if (!scales_) {
      if (to_.opset() >= 13) resize.inputs[2] = {};
      resize.inputs.push_back(to_.sizes({1, 1, count, to_.length(*to_.node.output(0), axis)}));
    }
    return to_.call(std::move(resize));
  }

  Operand region(int64_t axis) {
    constexpr ElementType kFloat = ElementType::kFloat;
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

Rules resize_rules() {
  return {
      lowering("spell-out-resize-axes", "Give a Resize a scale for each axis, or axes that are not negative",
               spell_out_resize_axes, {"Resize"}),
      lowering("resize-by-axes", "Write a Resize as a Gather or a MatMul for each axis", resize_by_axes,
               {"Resize"}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
