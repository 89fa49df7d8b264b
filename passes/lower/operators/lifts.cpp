// Tensors of too few axes. Every node gets its axes of length 1 in the same places, so that between two such
// nodes a Squeeze and an Unsqueeze cancel.
#include <algorithm>
#include <array>

#include "analysis/operators/axes.h"
#include "analysis/operators/kinds.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

class RankLifter {
 public:
  RankLifter(Replacement& to, int64_t rank)
      : to_(to), node_(to.node), axes_(image_axes(rank)), twin_(to.copy()) {}

  void run() && {
    if (works_by_element(node_) || node_.is("LayerNormalization")) {
      lift_inputs(node_.is("Clip") ? 1 : node_.inputs().size());
    } else if (node_.op().name.starts_with("Reduce")) {
      reduce();
      return;
    } else if (!lift_other_operator()) {
      return;
    }
    if (node_.is_one_of({"Concat", "LayerNormalization", "LogSoftmax", "Softmax", "Split"})) move_axis();
    for (const Value* output : node_.outputs())
      twin_.outputs.push_back(output ? to_.fresh("image") : Operand());
    const Operands results = twin_.outputs;
    to_.add(std::move(twin_));
    for (size_t i = 0; i < results.size(); ++i) {
      if (node_.output(i)) to_.give(to_.squeeze(results[i], axes_.added), i);
    }
  }

 private:
  bool lift_other_operator() {
    const size_t with_weight = node_.is_one_of({"Conv", "ConvTranspose"}) ? 2 : 1;
    lift_inputs(node_.is("Concat") ? node_.inputs().size() : with_weight);
    if (node_.is_one_of({"AveragePool", "Conv", "ConvTranspose", "LpPool", "MaxPool"})) return lift_window();
    if (node_.is("Resize")) return lift_resize();
    if (node_.is("Slice")) return lift_slice();
    if (node_.is("BatchNormalization"))
      return node_.outputs().size() == 1 && axes_.places.size() > 1 &&
             to_.attribute<int64_t>("spatial", 1) == 1;
    return node_.is_one_of({"Concat", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool",
                            "InstanceNormalization", "LRN", "LogSoftmax", "Softmax", "Split"});
  }

  /// Each as it is broadcast.
  void lift_inputs(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (!node_.input(i)) continue;
      const int64_t rank = to_.rank(to_.input(i));
      if (rank > std::ssize(axes_.places)) refuse("malformed", "its input {} has too many axes", i);
      const auto own = std::span(axes_.places).last(rank);
      Dims added = counting(kImageRank);
      std::erase_if(added, [&](int64_t axis) { return std::ranges::count(own, axis) > 0; });
      twin_.inputs[i] = to_.unsqueeze(&to_.input(i), added);
    }
  }

  void move_axis() {
    const int64_t usual = to_.opset() < 13 ? 1 : -1;
    const auto axis = to_.attribute<int64_t>("axis", node_.is("Split") ? 0 : usual);
    set_attribute(twin_, "axis", axes_.places[to_.from_front(axis)]);
  }

  bool lift_window() {
    for (const std::string_view name :
         {"dilations", "kernel_shape", "output_padding", "output_shape", "strides"}) {
      const Dims old = to_.attribute<Dims>(name);
      if (!old.empty())
        set_attribute(twin_, std::string(name), Dims{name == "output_padding" ? 0 : 1, old.back()});
    }
    if (const Dims pads = to_.attribute<Dims>("pads"); pads.size() == 2)
      set_attribute(twin_, "pads", Dims{0, pads[0], 0, pads[1]});
    return axes_.places.size() == 3 && !node_.output(1);
  }

  bool lift_resize() {
    const auto keeps = [&](int64_t axis) {
      return to_.shapes.same_dim(to_.input(0), axis, *node_.output(0), axis);
    };
    if (axes_.places.size() != 3 || node_.attribute("axes") || !keeps(0) || !keeps(1) ||
        to_.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch" ||
        to_.attribute<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize")
      return false;
    if (const auto scales = resize_scales(node_, to_.shapes)) {
      twin_.inputs[to_.opset() < 11 ? 1 : 2] =
          to_.list({(*scales)[0], (*scales)[1], 1, (*scales)[2]}, ElementType::kFloat);
    } else if (node_.input(3)) {
      const Dims sizes = to_.dims(*node_.output(0));
      twin_.inputs[3] = to_.integers(Dims{sizes[0], sizes[1], 1, sizes[2]}, "sizes");
    } else {
      return false;
    }
    return true;
  }

  bool lift_slice() {
    const std::optional<Cuts> cuts = read_cuts(node_, to_.shapes);
    if (!cuts) return false;
    Cuts moved;
    for (const auto& [axis, cut] : *cuts) moved[axes_.places[axis]] = cut;
    twin_ = slice_node(to_, twin_.inputs[0], moved);
    return true;
  }

  void reduce() {
    std::optional<Dims> reduced = reduced_axes(node_, to_.shapes);
    if (!reduced || reduced->empty()) return;
    for (int64_t& axis : *reduced) axis = axes_.places[axis];
    const Operand result = to_.reduce(node_.op().name, to_.unsqueeze(&to_.input(0), axes_.added), *reduced);
    to_.give(to_.squeeze(result, axes_.dropped_after(*reduced, to_.attribute<int64_t>("keepdims", 1) != 0)));
  }

  Replacement& to_;
  const Node& node_;
  ImageAxes axes_;
  NewNode twin_;
};

/// A MatMul broadcasts along its leading axes.
void lift_product(Replacement& to) {
  const int64_t left = to.rank(to.input(0));
  const int64_t right = to.rank(to.input(1));
  if (std::min(left, right) < 2 || std::max(left, right) > kImageRank) return;
  const Operand result = to.call("MatMul", {to.unsqueeze(&to.input(0), counting(kImageRank - left)),
                                            to.unsqueeze(&to.input(1), counting(kImageRank - right))});
  to.give(to.squeeze(result, counting(kImageRank - std::max(left, right))));
}

/// The new axes come first, so that the batch stays where it is.
void lift_transpose(Replacement& to) {
  const std::optional<Dims> order = permutation_of(to.node, to.shapes);
  if (!order) return;
  const Dims added = counting(kImageRank - std::ssize(*order));
  Dims moved = added;
  for (const int64_t axis : *order) moved.push_back(axis + std::ssize(added));
  to.give(to.squeeze(to.transpose(to.unsqueeze(&to.input(0), added), moved), added));
}

void lift_rank(Replacement& to) {
  if (!to.is_rejected_for("rank") || !to.node.output(0) || !to.node.is_standard()) return;
  const int64_t rank = to.rank(works_by_element(to.node) ? *to.node.output(0) : to.input(0));
  if (rank > kImageRank || (rank == kImageRank && to.rank(to.input(0)) == kImageRank)) return;
  if (to.node.is("MatMul")) {
    lift_product(to);
  } else if (to.node.is("Transpose")) {
    lift_transpose(to);
  } else {
    RankLifter(to, rank).run();
  }
}

}  // namespace

ImageAxes image_axes(int64_t rank) {
  const std::array<ImageAxes, kImageRank + 1> by_rank{
      {{{}, {0, 1, 2, 3}}, {{1}, {0, 2, 3}}, {{0, 1}, {2, 3}}, {{0, 1, 3}, {2}}, {{0, 1, 2, 3}, {}}}};
  return by_rank.at(rank);
}

Dims ImageAxes::dropped_after(const Dims& reduced, bool keeps_axes) const {
  Dims dropped = added;
  if (!keeps_axes) dropped.insert(dropped.end(), reduced.begin(), reduced.end());
  std::ranges::sort(dropped);
  return dropped;
}

Rules lift_rules() {
  return {lowering("lift-rank", "Give a node's tensors four axes", lift_rank, {}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
