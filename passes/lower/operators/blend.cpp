#include "passes/lower/operators/blend.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/operators/kinds.h"
#include "analysis/walk.h"
#include "ops/slice.h"

namespace onnx_rewrite::lower {
namespace {

/// What a value is, element by element, as a function of a coordinate p.
struct PixelTerm {
  enum class Kind { kPlace, kFloor, kFraction, kComplement };  // p, floor(p), p - floor(p), and 1 minus that.

  Coordinate of;
  Kind kind = Kind::kPlace;
  int64_t offset = 0;               ///< Added to the floor.
  std::optional<int64_t> clamp_to;  ///< After which it is clamped to 0 and this.
};

struct Corner {
  Sampling sampling;
  std::pair<int64_t, int64_t> offsets;
};

int64_t count_in(const Dims& dims, int64_t begin, int64_t end) {
  return element_count(std::span(dims).subspan(begin, end - begin)).value_or(0);
}

class BlendReader {
 public:
  explicit BlendReader(ShapeAnalysis& shapes) : shapes_(shapes) {}

  std::optional<Sampling> read(const Node& sum) {
    std::vector<const Value*> terms;
    add_terms(sum.output(0), terms, 3);
    if (terms.size() != 4) return std::nullopt;
    std::optional<Sampling> sampling;
    std::set<std::pair<int64_t, int64_t>> offsets;
    for (const Value* term : terms) {
      const Node* product = producer_if(term, "Mul");
      if (!product || !product->input(1) || dims_of(term) != dims_of(sum.output(0))) return std::nullopt;
      std::optional<Corner> corner = weighted_corner(product->input(0), product->input(1), dims_of(term));
      if (!corner) corner = weighted_corner(product->input(1), product->input(0), dims_of(term));
      if (!corner || sampling.value_or(corner->sampling) != corner->sampling) return std::nullopt;
      sampling = corner->sampling;
      offsets.insert(corner->offsets);
    }
    return offsets.size() == 4 ? sampling : std::nullopt;
  }

 private:
  using enum PixelTerm::Kind;

  /// {0}, like that of an empty tensor, if it is not static.
  Dims dims_of(const Value* value) const {
    return numbers_of(shapes_.of(*value).shape.value_or(Shape(1))).value_or(Dims{0});
  }
  int64_t count_of(const Value* value) const { return element_count(dims_of(value)).value_or(0); }

  static void add_terms(const Value* value, std::vector<const Value*>& terms, int depth) {
    const Node* sum = value && depth > 0 ? value->producer() : nullptr;
    if (!sum || !sum->is_one_of({"Add", "Sum"}) || sum->inputs().size() > 4) {
      terms.push_back(value);
      return;
    }
    for (const Value* input : sum->inputs()) add_terms(input, terms, depth - 1);
  }

  bool is_index_cast(const Node& node) const {
    const auto is_wide = [&](const Value* value) {
      return is_signed_integer(shapes_.element_type(*value)) && bit_width(shapes_.element_type(*value)) >= 32;
    };
    return node.is("Cast") && is_wide(node.input(0)) && is_wide(node.output(0));
  }

  /// The same elements in the same order.
  const Value* unwrapped(const Value* value) const {
    while (const Node* node = value ? value->producer() : nullptr) {
      if (!node->input(0) || (!only_reshapes(*node) && !is_index_cast(*node))) break;
      value = node->input(0);
    }
    return value;
  }

  PixelTerm trace(const Value* wrapped, int depth = 8) const {
    const Value* value = unwrapped(wrapped);
    const Node* node = value && depth > 0 ? value->producer() : nullptr;
    const std::optional<PixelTerm> term =
        node && node->input(0) ? trace_node(*node, depth - 1) : std::nullopt;
    return term.value_or(PixelTerm{{value}});
  }

  std::optional<PixelTerm> trace_node(const Node& node, int depth) const {
    if (node.is("Sub") && node.input(1)) return trace_difference(node, depth);
    if (!node.is_one_of({"Add", "Cast", "Clip", "Floor", "Slice"})) return std::nullopt;
    const bool has_constant_first = node.is("Add") && constant_of(node.input(0));
    PixelTerm term = trace(node.input(has_constant_first ? 1 : 0), depth);
    const bool is_unclamped = term.kind == kFloor && !term.clamp_to;
    if (node.is("Slice")) return select(term, node);
    if (node.is("Floor") && term.kind == kPlace) {
      term.kind = kFloor;
    } else if (node.is("Add") && is_unclamped &&
               constant_number(node.input(has_constant_first ? 0 : 1)) == 1) {
      ++term.offset;
    } else if (node.is("Clip") && is_unclamped && constant_number(node.input(1)) == 0 &&
               constant_number(node.input(2))) {
      term.clamp_to = static_cast<int64_t>(std::ceil(*constant_number(node.input(2))));
      if (static_cast<double>(*term.clamp_to) != constant_number(node.input(2))) return std::nullopt;
    } else if (!node.is("Cast") || term.kind != kFloor ||
               !is_signed_integer(shapes_.element_type(*node.output(0))) ||
               bit_width(shapes_.element_type(*node.output(0))) < 32) {
      return std::nullopt;
    }
    return term;
  }

  std::optional<PixelTerm> trace_difference(const Node& sub, int depth) const {
    PixelTerm right = trace(sub.input(1), depth);
    if (right.kind == kFraction && constant_number(sub.input(0)) == 1)
      return PixelTerm{right.of, kComplement};
    const PixelTerm left = trace(sub.input(0), depth);
    const bool is_fraction = left.kind == kPlace && right.kind == kFloor && left.of == right.of &&
                             right.offset == 0 && !right.clamp_to &&
                             dims_of(sub.input(0)) == dims_of(sub.input(1));
    return is_fraction ? std::optional(PixelTerm{left.of, kFraction}) : std::nullopt;
  }

  std::optional<PixelTerm> select(PixelTerm term, const Node& slice) const {
    const std::optional<Cuts> cuts = read_cuts(slice, shapes_);
    const Dims dims = dims_of(slice.input(0));
    if (!cuts || cuts->size() != 1 || !term.of.source || term.of.axis_and_index ||
        dims != dims_of(term.of.source))
      return std::nullopt;
    const auto [axis, cut] = *cuts->begin();
    if (cut.start < 0 || cut.step != 1 || shapes_.static_dim(*slice.output(0), axis) != 1)
      return std::nullopt;
    term.of.axis_and_index = {axis, cut.start};
    return term;
  }

  /// What a Transpose reads, if that makes [outer, first, second] into [outer, second, first].
  const Value* before_swap(const Value* value, int64_t outer, int64_t first) const {
    const Node* transpose = producer_if(value, "Transpose");
    const std::optional<Dims> order = transpose ? permutation_of(*transpose, shapes_) : std::nullopt;
    if (!order || count_of(value) == 0) return nullptr;
    const Dims dims = dims_of(transpose->input(0));
    Dims swapped = counting(std::ssize(dims));
    const int64_t begin = std::ranges::mismatch(swapped, *order).in1 - swapped.begin();
    const int64_t middle = begin < std::ssize(dims) ? (*order)[begin] : begin;
    std::rotate(swapped.begin() + begin, swapped.begin() + middle, swapped.end());
    const bool fits =
        swapped == *order && count_in(dims, 0, begin) == outer && count_in(dims, begin, middle) == first;
    return fits ? transpose->input(0) : nullptr;
  }

  std::optional<Corner> corner_at(Sampling sampling, const Value* row, const Value* column) const {
    const PixelTerm y = trace(row);
    const PixelTerm x = trace(column);
    const auto fits = [](const PixelTerm& term, int64_t length) {
      return term.kind == kFloor && term.offset <= 1 && term.clamp_to == length - 1;
    };
    if (!fits(y, sampling.height) || !fits(x, sampling.width) || dims_of(row) != dims_of(column) ||
        count_of(row) != sampling.batch * sampling.points)
      return std::nullopt;
    sampling.row = y.of;
    sampling.column = x.of;
    return Corner{sampling, {y.offset, x.offset}};
  }

  /// From [batch, height, width, channels], by pairs of indices.
  std::optional<Corner> read_gather_nd(const Node& gather) const {
    const Dims data = dims_of(gather.input(0));
    const int64_t outer = gather.attribute_or<int64_t>("batch_dims", 0).value_or(-1);
    const Node* pairs = producer_if(unwrapped(gather.input(1)), "Concat");
    if (!pairs || pairs->inputs().size() != 2 || !pairs->input(1) || outer < 0 ||
        outer + 2 > std::ssize(data) || count_of(gather.input(0)) == 0 ||
        shapes_.static_dim(*gather.input(1), -1) != 2 || shapes_.static_dim(*pairs->output(0), -1) != 2 ||
        shapes_.static_dim(*pairs->input(0), -1) != 1)
      return std::nullopt;
    Sampling sampling{.image = gather.input(0),
                      .has_image_channels_last = true,
                      .has_result_channels_last = true,
                      .batch = count_in(data, 0, outer),
                      .channels = count_in(data, outer + 2, std::ssize(data)),
                      .height = data[outer],
                      .width = data[outer + 1]};
    sampling.points = count_of(gather.input(1)) / 2 / sampling.batch;
    if (const Value* planar = before_swap(sampling.image, sampling.batch, sampling.channels)) {
      sampling.image = planar;
      sampling.has_image_channels_last = false;
    }
    return corner_at(sampling, pairs->input(0), pairs->input(1));
  }

  /// From [batch, channels, height * width], by row * width + column.
  std::optional<Corner> read_gather_elements(const Node& gather) const {
    const Dims data = dims_of(gather.input(0));
    const int64_t last = std::ssize(data) - 1;
    const Node* expand = producer_if(unwrapped(gather.input(1)), "Expand");
    const Node* sum = expand ? producer_if(unwrapped(expand->input(0)), "Add") : nullptr;
    const Node* rows = sum ? producer_if(unwrapped(sum->input(0)), "Mul") : nullptr;
    const auto width = static_cast<int64_t>(rows ? constant_number(rows->input(1)).value_or(0) : 0);
    const int64_t axis = gather.attribute_or<int64_t>("axis", 0).value_or(0);
    if (width < 1 || !sum->input(1) || last < 1 || (axis != last && axis != -1) || data[last] % width != 0)
      return std::nullopt;
    Dims indices = data;
    indices[last] = dims_of(gather.input(1)).back();
    if (dims_of(gather.input(1)) != indices || dims_of(expand->output(0)) != indices) return std::nullopt;
    indices[last - 1] = 1;
    if (dims_of(expand->input(0)) != indices) return std::nullopt;
    return corner_at({.image = unwrapped(gather.input(0)),
                      .batch = count_in(data, 0, last - 1),
                      .channels = data[last - 1],
                      .height = data[last] / width,
                      .width = width,
                      .points = indices[last]},
                     rows->input(0), sum->input(1));
  }

  std::optional<Corner> read_pixels(const Value* pixels) const {
    const Value* outer = unwrapped(pixels);
    const Node* transpose = producer_if(outer, "Transpose");
    const Node* gather = unwrapped(transpose ? transpose->input(0) : outer)->producer();
    if (!gather || !gather->input(0) || !gather->input(1)) return std::nullopt;
    if (gather->is("GatherElements") && !transpose) return read_gather_elements(*gather);
    std::optional<Corner> corner = gather->is("GatherND") ? read_gather_nd(*gather) : std::nullopt;
    if (!corner || !transpose) return corner;
    corner->sampling.has_result_channels_last = false;
    return before_swap(outer, corner->sampling.batch, corner->sampling.points) ? corner : std::nullopt;
  }

  /// Whether the weight has one element for each point, and is broadcast over the channels.
  bool spreads_over_channels(const Value* weight, const Dims& result, const Sampling& sampling) const {
    Dims own = dims_of(weight);
    if (own.size() > result.size() || count_of(weight) != sampling.batch * sampling.points) return false;
    own.insert(own.begin(), result.size() - own.size(), 1);
    const int64_t begin = std::ranges::mismatch(own, result).in1 - own.begin();
    const int64_t end = own.rend() - std::mismatch(own.rbegin(), own.rend(), result.rbegin()).first;
    return sampling.channels == 1 ||
           (begin < end && count_in(own, begin, end) == 1 &&
            count_in(result, begin, end) == sampling.channels &&
            count_in(own, 0, begin) ==
                sampling.batch * (sampling.has_result_channels_last ? sampling.points : 1));
  }

  std::optional<Corner> weighted_corner(const Value* weight, const Value* pixels, const Dims& result) const {
    const Node* product = producer_if(unwrapped(weight), "Mul");
    const std::optional<Corner> corner = product && product->input(1) ? read_pixels(pixels) : std::nullopt;
    if (!corner || dims_of(pixels) != result || dims_of(product->input(0)) != dims_of(product->input(1)) ||
        !spreads_over_channels(weight, result, corner->sampling))
      return std::nullopt;
    const auto weighs = [&](size_t index, const Coordinate& coordinate, int64_t offset) {
      const PixelTerm term = trace(product->input(index));
      return term.of == coordinate && term.kind == (offset == 0 ? kComplement : kFraction);
    };
    const auto fits = [&](size_t of_row) {
      return weighs(of_row, corner->sampling.row, corner->offsets.first) &&
             weighs(1 - of_row, corner->sampling.column, corner->offsets.second);
    };
    return fits(0) || fits(1) ? corner : std::nullopt;
  }

  ShapeAnalysis& shapes_;
};

}  // namespace

std::optional<Sampling> find_blend(const Node& sum, ShapeAnalysis& shapes) {
  const bool is_sum =
      sum.is_one_of({"Add", "Sum"}) && sum.output(0) && is_floating(shapes.element_type(*sum.output(0)));
  return is_sum ? BlendReader(shapes).read(sum) : std::nullopt;
}

}  // namespace onnx_rewrite::lower
