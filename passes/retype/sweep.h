// One sweep of a narrowing pass: it plans each graph at its first node, and answers for the rest from that.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "passes/retype/region_patch.h"

namespace onnx_rewrite {

class NarrowingSweep {
 public:
  NarrowingSweep(Narrowing narrowing, ShapeAnalysis& shapes)
      : narrowing_(std::move(narrowing)), shapes_(shapes) {}
  virtual ~NarrowingSweep() = default;

  /// The patch for the region that starts at the node, or why the node keeps its type.
  Outcome outcome_at(const Node& node);

 protected:
  const Narrowing& narrowing() const { return narrowing_; }
  ShapeAnalysis& shapes() { return shapes_; }

 private:
  virtual std::vector<Site> sites_of(const Node& node) = 0;

  /// Adds what the report has to say of the region.
  virtual void annotate(Patch& patch, const Region& region) = 0;

  const NarrowingPlan& plan_for(const Graph& graph);

  Narrowing narrowing_;
  ShapeAnalysis& shapes_;
  std::unordered_map<const Graph*, NarrowingPlan> plans_;
  NarrowConstants constants_;
};

}  // namespace onnx_rewrite
