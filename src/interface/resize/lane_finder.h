// What the rules for single operators build their lanes with.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "interface/resize/lanes.h"

namespace onnx_rewrite {

/// A rule that lacks a fact throws `NotKnown`, and the lanes that it has added stand.
class LaneFinder {
 public:
  using InputAxes = std::vector<std::pair<size_t, int64_t>>;

  LaneFinder(const Node& node, ShapeAnalysis& analysis)
      : shapes(analysis), view(view_with_facts(node, analysis, equalities_)) {}

  int64_t rank(size_t input = 0) const { return std::ssize(view.shape(input)); }
  int64_t output_rank() const;
  /// The attribute `axis`, counted from the front of the first input.
  int64_t axis(int64_t fallback) const;
  /// True also for an input that is left out.
  bool is_single(size_t input) const {
    return !view.has_input(input) || small_count(view.input(input).shape) == 1;
  }

  /// Inputs that are left out, or get a negative axis, are not on the lane.
  Lane& add(const InputAxes& inputs, int64_t output_axis, size_t first_broadcast = Lane::kNoInput);
  /// A lane for each axis of the first `input_count` inputs that `is_kept`, to the same axis of the outputs.
  void keep(const std::function<bool(int64_t)>& is_kept, size_t input_count = 1);
  void keep_all_but(int64_t mixed, size_t input_count = 1) {
    keep([mixed](int64_t axis) { return axis != mixed; }, input_count);
  }
  /// Lanes for the output's axes before `end`, with these inputs aligned at their last axes.
  void broadcast(const std::vector<size_t>& inputs, int64_t end, size_t first_broadcast = 0);

 private:
  DimEqualities equalities_;

 public:
  ShapeAnalysis& shapes;
  NodeView view;
  std::vector<Lane> lanes;
};

class LaneRules {
 public:
  using Rule = void (*)(LaneFinder&);

  void add(std::initializer_list<std::string_view> operators, Rule rule) {
    for (const std::string_view name : operators) by_operator.emplace(name, rule);
  }

  std::map<std::string_view, Rule> by_operator;
};

void add_layout_lanes(LaneRules& rules);
void add_math_lanes(LaneRules& rules);

}  // namespace onnx_rewrite
