#include "target/wanted_opsets.h"

#include <absl/container/flat_hash_set.h>
#include <algorithm>

namespace onnx_rewrite {
namespace {

void add_bounds(const OperatorFacts& facts, int64_t opset, std::set<int64_t>& wanted) {
  if (facts.min_opset && opset < facts.min_opset->value) wanted.insert(facts.min_opset->value);
  if (facts.max_opset && opset > facts.max_opset->value) wanted.insert(facts.max_opset->value);
  for (const Unloadable& gap : facts.unloadable) {
    if (gap.min_opset > 0 && opset >= gap.min_opset) wanted.insert(gap.min_opset - 1);
  }
}

}  // namespace

int64_t broadest_opset(const Profile& profile) {
  int64_t opset = 18;  // Most operators have a function body from there on.
  if (profile.limits.max_opset) opset = std::min(opset, profile.limits.max_opset->value);
  return opset;
}

std::set<int64_t> wanted_opsets(const Model& model, const Profile& profile) {
  const int64_t opset = model.graph().opset();
  std::set<int64_t> wanted;
  if (const Limit<int64_t>& newest = profile.limits.max_opset; newest && opset > newest->value)
    wanted.insert(newest->value);
  absl::flat_hash_set<const Operator*> seen;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (!node.op().is_standard() || !seen.insert(&node.op()).second) continue;
      if (const OperatorFacts* facts = facts_on(profile, node.op().name)) add_bounds(*facts, opset, wanted);
    }
  });
  return wanted;
}

}  // namespace onnx_rewrite
