// A GridSample as Gathers of whole pixels, from an image whose channels come last.
#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

class GridSampler {
 public:
  explicit GridSampler(Replacement& to)
      : to_(to),
        image_(to.dims(to.input(0))),
        rim_(to.attribute<std::string>("padding_mode", "zeros") == "zeros" ? 1 : 0) {
    Operand pixels = &to.input(0);
    for (const int64_t axis : {2, 3}) pixels = to.pad(pixels, {type(), kImageRank}, axis, {rim_, rim_});
    pixels_ = to.reshape(to.transpose(pixels, {0, 2, 3, 1}), {-1, image_[1]});
    if (image_[0] * framed(2) * framed(3) > INT32_MAX)
      refuse("too-large", "its image has more pixels than int32 counts");
  }

  Operand nearest() {
    const auto rounded = [&](int64_t axis) { return index_of(to_.call("Round", {place_along(axis)})); };
    return pixel_at(rounded(2), rounded(3));
  }

  Operand linear() {
    const Neighbours rows = neighbours_along(2);
    const Neighbours columns = neighbours_along(3);
    const auto along_row = [&](Operand row) {
      return blend(pixel_at(row, columns.before), pixel_at(row, columns.after), columns.fraction);
    };
    return blend(along_row(rows.before), along_row(rows.after), rows.fraction);
  }

 private:
  struct Neighbours {
    Operand before;
    Operand after;
    Operand fraction;
  };

  ElementType type() const { return to_.type(to_.input(0)); }
  Operand number(auto value) { return to_.scalar(value, ElementType::kFloat); }
  int64_t framed(int64_t axis) const { return image_[axis] + 2 * rim_; }

  /// In pixels of the image, and no further out than its rim of zeros.
  Operand place_along(int64_t axis) {
    const auto length = static_cast<double>(image_[axis]);
    const double span = to_.attribute<int64_t>("align_corners") != 0 ? length - 1 : length;
    const Operand unit = to_.cast(to_.slice(&to_.input(1), 3, {3 - axis, 4 - axis}), ElementType::kFloat);
    const Operand place =
        to_.call("Add", {to_.call("Mul", {unit, number(span / 2)}), number((length - 1) / 2)});
    return to_.call("Clip", {place, number(-rim_), number(image_[axis] - 1 + rim_)});
  }

  Neighbours neighbours_along(int64_t axis) {
    const Operand place = place_along(axis);
    const Operand before = to_.call("Floor", {place});
    return {index_of(before), index_of(to_.call("Ceil", {place})),
            to_.cast(to_.call("Sub", {place, before}), type())};
  }

  /// Into the framed image. A NaN is cast to 0 or to the lowest integer.
  Operand index_of(Operand place) {
    const Operand index = to_.cast(to_.squeeze(to_.call("Add", {place, number(rim_)}), {3}), index_type(to_));
    return to_.call("Max", {index, to_.scalar(0, index_type(to_))});
  }

  Operand pixel_at(Operand row, Operand column) {
    const auto times = [&](Operand index, int64_t factor) {
      return to_.call("Mul", {index, to_.scalar(factor, index_type(to_))});
    };
    const Operand first_row = times(to_.positions(image_[0], index_type(to_), 2), framed(2));
    return to_.gather(pixels_, to_.call("Add", {times(to_.call("Add", {row, first_row}), framed(3)), column}),
                      0);
  }

  Operand blend(Operand before, Operand after, Operand fraction) {
    const Operand rest = to_.call("Sub", {to_.scalar(1, type()), fraction});
    return to_.call("Add", {to_.call("Mul", {before, rest}), to_.call("Mul", {after, fraction})});
  }

  Replacement& to_;
  Dims image_;
  int64_t rim_;
  Operand pixels_;
};

void grid_sample_to_gathers(Replacement& to) {
  const auto mode = to.attribute<std::string>("mode", "linear");
  if ((!to.is_rejected_for("operator") && !to.is_rejected_for("attribute")) ||
      to.rank(to.input(0)) != kImageRank || !is_floating(to.type(to.input(0))))
    return;
  if (mode.ends_with("cubic") || to.attribute<std::string>("padding_mode") == "reflection")
    refuse("unsupported-form", "it is cubic, or reflects at the border");
  GridSampler sampler(to);
  to.give(to.transpose(mode == "nearest" ? sampler.nearest() : sampler.linear(), {0, 3, 1, 2}));
}

}  // namespace

Rules grid_sample_rules() {
  return {lowering("grid-sample-to-gathers", "Write a GridSample as Gathers and their blend",
                   grid_sample_to_gathers, {"GridSample"}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
