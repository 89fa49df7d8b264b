#include "interface/resize/placements.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/shapes/dim_functions.h"
#include "interface/resize/size_change.h"
#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

bool has_equal_slices(const Tensor& tensor, int64_t axis) {
  constexpr uint64_t kMostBytesRead = uint64_t{16} << 20;
  if (!tensor.bytes || tensor.bytes->size() > kMostBytesRead || bit_width(tensor.type) < 8) return false;
  const std::string raw_data = tensor.bytes->read_all();
  const size_t slice = *raw_size(tensor.type, std::span(tensor.dims).subspan(axis + 1));
  const size_t block = slice * tensor.dims[axis];
  for (size_t start = 0; start < raw_data.size(); start += block) {
    if (raw_data.compare(start, block - slice, raw_data, start + slice, block - slice) != 0) return false;
  }
  return true;
}

/// Whether all slices along the axis are equal, as those of an expanded class token are.
bool is_uniform(const Value& value, int64_t axis, ShapeAnalysis& shapes) {
  std::vector<std::pair<const Value*, int64_t>> pending{{&value, axis}};
  std::set<std::pair<const Value*, int64_t>> seen;
  while (!pending.empty()) {
    const auto [next, along] = pending.back();
    pending.pop_back();
    if (!seen.emplace(next, along).second || shapes.static_dim(*next, along) == 1) continue;
    if (const TensorPtr constant = constant_of(next)) {
      if (!has_equal_slices(*constant, along)) return false;
      continue;
    }
    const Node* node = next->producer();
    if (!node) return false;
    if (node->is("ConstantOfShape") || (node->is("Tile") && shapes.static_dim(*node->input(0), along) == 1))
      continue;
    const std::vector<Lane> lanes = lanes_of(*node, shapes);
    const size_t output = std::ranges::find(node->outputs(), next) - node->outputs().begin();
    const auto lane = std::ranges::find(lanes, along, [&](const Lane& each) { return each.outputs[output]; });
    if (lane == lanes.end()) return false;
    for (size_t i = 0; i < lane->inputs.size(); ++i) {
      if (lane->inputs[i] != Lane::kNoAxis) pending.emplace_back(node->input(i), lane->inputs[i]);
    }
  }
  return true;
}

class PassageFinder {
 public:
  PassageFinder(const Node& node, const PlacementsOf& placements, int64_t old_size, ShapeAnalysis& shapes)
      : node_(node), placements_(placements), old_size_(old_size), shapes_(shapes) {}

  Passages find() && {
    if (node_.is_one_of({"Reshape", "Flatten"}) || gathers_in_order(node_, shapes_)) {
      follow_reshape();
    } else {
      follow_lanes();
    }
    return std::move(result_);
  }

 private:
  std::span<const Placement> of_input(size_t index) const {
    return reads_elements(node_, index) ? placements_(*node_.input(index)) : std::span<const Placement>();
  }

  void follow_lanes() {
    result_.cause = cause_by_operator(node_, "does not keep the samples on that axis apart");
    size_t lead = 0;
    while (lead < node_.inputs().size() && of_input(lead).empty()) ++lead;
    const std::vector<Lane> lanes = lanes_of(node_, shapes_);
    for (const Placement& placement : of_input(lead)) {
      for (const Lane& lane : lanes) {
        if (lane.inputs[lead] == placement.axis)
          follow(lane, placement.outer, shapes_.dim(*node_.input(lead), placement.axis));
      }
    }
  }

  void follow(const Lane& lane, const Dim& outer, const Dim& length) {
    Passage passage{.inputs = {lane.inputs.size(), std::nullopt},
                    .outputs = {lane.outputs.size(), std::nullopt}};
    for (size_t i = 0; i < lane.inputs.size(); ++i) {
      const Placement placement{lane.inputs[i], outer};
      if (!of_input(i).empty()) {
        if (std::ranges::count(of_input(i), placement) == 0 ||
            !has_length(node_.input(i), placement.axis, length))
          return;
        passage.inputs[i] = placement;
      } else if (placement.axis != Lane::kNoAxis &&
                 !share(i, placement, length, lane.broadcasts(i), passage)) {
        return;
      }
    }
    for (size_t i = 0; i < lane.outputs.size(); ++i) {
      if (!is_read(node_.output(i))) continue;
      if (!has_length(node_.output(i), lane.outputs[i], length)) return;
      passage.outputs[i] = {lane.outputs[i], outer};
    }
    result_.found.push_back(std::move(passage));
  }

  bool has_length(const Value* value, int64_t axis, const Dim& length) const {
    return is_same(shapes_.dim(*value, axis), length);
  }

  /// Whether an input that is the same for all samples can serve them.
  bool share(size_t index, const Placement& placement, const Dim& length, bool broadcasts, Passage& passage) {
    const Value& input = *node_.input(index);
    if (broadcasts && has_length(&input, placement.axis, 1)) return true;
    const bool fits = has_length(&input, placement.axis, length);
    if (fits && old_size_ == 1 && placement.outer.number() == 1) {
      passage.shared.push_back({index, placement.axis, /*takes_one_slice=*/false, /*is_repeated=*/true});
      return true;
    }
    if (fits && length.number() && is_uniform(input, placement.axis, shapes_)) {
      passage.shared.push_back(
          {index, placement.axis, /*takes_one_slice=*/true, /*is_repeated=*/!broadcasts});
      return true;
    }
    const bool is_fed = input.is_graph_input() && !input.initializer();
    result_.cause =
        fmt::format("pairs that axis with axis {} of '{}', which {}", placement.axis, input.name(),
                    is_fed ? "is not given the same change" : "does not change with it");
    return false;
  }

  /// A Reshape keeps the order of the elements, so the batch lies wherever as many of them come before it.
  void follow_reshape() {
    result_.cause = "has sizes that cannot be inferred";
    const Value* output = node_.output(0);
    if (!output || !shapes_.rank(*output) || !of_input(1).empty()) return;
    result_.cause = "splits that axis, or merges it in a way that cannot be followed";
    for (const Placement& placement : of_input(0)) {
      const std::span<const Dim> input = *shapes_.of(*node_.input(0)).shape;
      for (const Placement& after :
           placements_after(product_of(input.first(placement.axis)) * placement.outer)) {
        if (node_.is("Flatten") && after.axis != flattened_axis(placement.axis, std::ssize(input))) continue;
        Passage& passage = result_.found.emplace_back();
        passage.inputs.resize(node_.inputs().size());
        passage.inputs.front() = placement;
        passage.outputs = {after};
      }
    }
  }

  int64_t flattened_axis(int64_t axis, int64_t rank) const {
    const int64_t first_of_second = node_.attribute_or<int64_t>("axis", 1).value_or(1);
    return axis < first_of_second + (first_of_second < 0 ? rank : 0) ? 0 : 1;
  }

  /// Where an axis has just the batch's size, a longer one is not considered.
  std::vector<Placement> placements_after(const Dim& preceding) const {
    const std::span<const Dim> dims = *shapes_.of(*node_.output(0)).shape;
    std::vector<Placement> own;
    std::vector<Placement> merged;
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      const std::optional<Dim> outer = exact_quotient(preceding, product_of(dims.first(axis)));
      if (dims[axis].number() == 0) return {};
      if (!outer || !exact_quotient(dims[axis], *outer * old_size_)) continue;
      const bool is_own = dims[axis].number() == old_size_ && !node_.is("Flatten");
      (is_own ? own : merged).push_back({axis, *outer});
    }
    std::ranges::stable_partition(merged, [](const Placement& each) { return each.outer.number() == 1; });
    return own.empty() ? merged : own;
  }

  const Node& node_;
  const PlacementsOf& placements_;
  int64_t old_size_;
  ShapeAnalysis& shapes_;
  Passages result_;
};

}  // namespace

bool gathers_in_order(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is_one_of({"Gather", "GatherND"}) || !node.input(0) || !node.output(0)) return false;
  const std::optional<Shape>& shape = shapes.of(*node.input(0)).shape;
  const Dims dims = known_numbers(shape).value_or(Dims());
  const TensorPtr indices = constant_of(node.input(1));
  if (dims.empty() || element_count(dims) == 0 || !indices || indices->dims.size() < 2) return false;
  const int64_t depth = node.is("Gather") ? 1 : indices->dims.back();
  if (depth != std::ssize(dims) || node.attribute_or<int64_t>("batch_dims", 0) != 0 ||
      indices->element_count() / depth != element_count(dims))
    return false;
  const std::vector<int64_t> numbers = read_integers(*indices).value_or(std::vector<int64_t>());
  Dims next(dims.size());
  for (auto index = numbers.begin(); index != numbers.end(); index += depth) {
    if (!std::equal(next.begin(), next.end(), index)) return false;
    for (size_t axis = dims.size(); axis-- > 0;) {
      next[axis] = (next[axis] + 1) % dims[axis];
      if (next[axis] != 0) break;
    }
  }
  return !numbers.empty();
}

Passages passages_of(const Node& node, const PlacementsOf& placements, int64_t old_size,
                     ShapeAnalysis& shapes) {
  return PassageFinder(node, placements, old_size, shapes).find();
}

}  // namespace onnx_rewrite
