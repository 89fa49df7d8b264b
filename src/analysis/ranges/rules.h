// What each operator does to the bounds of its operands.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string_view>

#include "analysis/ranges/bounds.h"
#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// One output of one node, and what a rule may ask about it.
struct RangeQuery {
  const Node& node;
  size_t output;
  ShapeAnalysis& shapes;
  std::function<Bounds(const Value*)> bounds_of;  ///< The answer is taken to rest on what this was asked.
  Bounds intermediate{0, 0};                      ///< A rule widens it to what the kernel holds on its way.

  Bounds input(size_t index) const { return bounds_of(node.input(index)); }
};

/// The bounds of the mathematical result, which may leave the output's type. Not for Loop and Scan.
Bounds apply_range_rule(RangeQuery& query);

struct RangeRules {
  void add(std::initializer_list<std::string_view> ops, const std::function<Bounds(RangeQuery&)>& rule) {
    for (const std::string_view op : ops) by_operator[op] = rule;
  }

  std::map<std::string_view, std::function<Bounds(RangeQuery&)>> by_operator;
};

void add_movement_ranges(RangeRules& rules);
void add_size_ranges(RangeRules& rules);
void add_arithmetic_ranges(RangeRules& rules);
void add_reduction_ranges(RangeRules& rules);

inline constexpr Bounds kOnlyZero{0, 0};
inline constexpr Bounds kOnlyOne{1, 1};

/// For a kernel that some runtime computes in double, which rounds beyond 2^53.
Bounds through_double(const Bounds& bounds);

Bounds fold_inputs(const RangeQuery& query, Bounds (*combine)(const Bounds&, const Bounds&));

/// Of the output of a branch or a function's body that becomes the queried one.
Bounds of_graph_output(const RangeQuery& query, const Graph& graph);

}  // namespace onnx_rewrite
