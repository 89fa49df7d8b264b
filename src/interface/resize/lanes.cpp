#include "interface/resize/lanes.h"

#include "interface/resize/lane_finder.h"

namespace onnx_rewrite {

int64_t LaneFinder::output_rank() const {
  require(view.node().output(0) != nullptr);
  const std::optional<int64_t> known = shapes.rank(*view.node().output(0));
  require(known.has_value());
  return *known;
}

int64_t LaneFinder::axis(int64_t fallback) const {
  return static_cast<int64_t>(normalized_axis(view.integer("axis", fallback), rank()));
}

Lane& LaneFinder::add(const InputAxes& inputs, int64_t output_axis, size_t first_broadcast) {
  Lane lane{std::vector(view.input_count(), Lane::kNoAxis),
            std::vector(view.node().outputs().size(), output_axis), first_broadcast};
  for (const auto& [input, input_axis] : inputs) {
    if (!view.has_input(input) || input_axis < 0) continue;
    require(input_axis < rank(input));
    lane.inputs[input] = input_axis;
  }
  return lanes.emplace_back(std::move(lane));
}

void LaneFinder::keep(const std::function<bool(int64_t)>& is_kept, size_t input_count) {
  for (int64_t kept = 0; kept < rank(); ++kept) {
    if (!is_kept(kept)) continue;
    InputAxes inputs;
    for (size_t input = 0; input < input_count; ++input) inputs.emplace_back(input, kept);
    add(inputs, kept);
  }
}

void LaneFinder::broadcast(const std::vector<size_t>& inputs, int64_t end, size_t first_broadcast) {
  for (int64_t output_axis = 0; output_axis < end; ++output_axis) {
    InputAxes aligned;
    for (const size_t input : inputs) {
      if (view.has_input(input)) aligned.emplace_back(input, output_axis - (output_rank() - rank(input)));
    }
    add(aligned, output_axis, first_broadcast);
  }
}

std::vector<Lane> lanes_of(const Node& node, ShapeAnalysis& shapes) {
  static const LaneRules rules = [] {
    LaneRules all;
    add_layout_lanes(all);
    add_math_lanes(all);
    return all;
  }();
  const auto rule = rules.by_operator.find(node.op().qualified_name());
  if (rule == rules.by_operator.end() || !node.op().is_built_in(node.op().domain) || node.is_too_new())
    return {};
  LaneFinder finder(node, shapes);
  try {
    rule->second(finder);
  } catch (const NotKnown&) {
    return std::move(finder.lanes);
  }
  return std::move(finder.lanes);
}

NodeView view_with_facts(const Node& node, ShapeAnalysis& shapes, DimEqualities& equalities) {
  std::vector<const Facts*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &shapes.of(*input) : nullptr);
  return {node, std::move(inputs), node.attributes(), equalities};
}

bool reads_elements(const Node& node, size_t input) {
  return node.input(input) && !node.is_one_of({"Shape", "Size"}) && (!node.is("CastLike") || input != 1);
}

std::vector<size_t> resized_axes(const NodeView& resize) {
  return resize.axes(resize.input_count(), resize.shape(0).size());
}

}  // namespace onnx_rewrite
