#include "passes/retype/sweep.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

/// An earlier patch may have taken away nodes that nothing read. The next sweep plans anew.
bool is_outdated(const Region& region) {
  return std::ranges::any_of(region, [](const Site& site) { return site.node->is_removed(); });
}

}  // namespace

Outcome NarrowingSweep::outcome_at(const Node& node) {
  const NarrowingPlan& plan = plan_for(node.graph());
  if (const auto region = plan.regions.find(&node);
      region != plan.regions.end() && !is_outdated(region->second)) {
    Patch patch = narrow_region(region->second, narrowing_, shapes_, constants_);
    annotate(patch, region->second);
    return patch;
  }
  if (const auto refusal = plan.refusals.find(&node); refusal != plan.refusals.end()) return refusal->second;
  return kNotACandidate;
}

const NarrowingPlan& NarrowingSweep::plan_for(const Graph& graph) {
  const auto [entry, is_new] = plans_.try_emplace(&graph);
  if (!is_new) return entry->second;
  std::vector<Site> sites;
  for (const Node& node : graph.nodes()) std::ranges::move(sites_of(node), std::back_inserter(sites));
  return entry->second = plan_narrowing(std::move(sites), narrowing_, shapes_);
}

}  // namespace onnx_rewrite
