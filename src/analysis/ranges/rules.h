// What each operator does to the bounds of its operands.
#pragma once

#include <functional>

#include "analysis/ranges/bounds.h"
#include "analysis/shapes.h"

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

}  // namespace onnx_rewrite
