#include "rewrite/lowering/target_guard.h"

#include <algorithm>

#include "rewrite/apply/applier.h"
#include "rewrite/apply/redirect.h"

namespace onnx_rewrite {
namespace {

/// The Identity nodes that the applier adds where a graph output has to keep its name.
Patch with_identities(Patch patch) {
  for (const auto [from, to] : patch.redirects) {
    if (has_fixed_reader(*from) && !can_hand_over(*to, *from))
      patch.nodes.push_back({.op = "Identity", .inputs = {to}, .outputs = {from}});
  }
  return patch;
}

/// A draft cannot own it.
bool has_subgraph(const NewNode& node) {
  return std::ranges::any_of(node.attributes,
                             [](const Attribute& each) { return each.as<const Graph*>() != nullptr; });
}

/// Whether the profile limits ranks, forms or types, and the node's are not known.
bool depends_on_unknown_tensor(const Node& node, const Profile& profile, ShapeAnalysis& shapes) {
  const OperatorFacts* facts = facts_on(profile, node.op().qualified_name());
  const bool minds_rank = profile.limits.max_rank || (facts && !facts->rejected_forms.empty());
  return std::ranges::any_of(node.outputs(), [&](const Value* output) {
    return output && ((minds_rank && !shapes.rank(*output)) ||
                      (profile.limits.types && shapes.element_type(*output) == ElementType::kUndefined));
  });
}

}  // namespace

Workload::Kind TargetGuard::kind_of(const Patch& patch) const {
  Workload::Kind kind = Workload::Kind::kConstant;
  for (const Node* node : patch.removed)
    kind = std::max(kind, judge_.workload().kind_of(*node).value_or(kind));
  return kind;
}

std::optional<Refusal> TargetGuard::find_harm(const Patch& patch) {
  const Patch whole = with_identities(patch);
  if (whole.nodes.empty() || std::ranges::any_of(whole.nodes, has_subgraph)) return std::nullopt;
  const Rejections before = judge_.count_rejections(nodes_gone_with(patch));
  const Draft draft(space_, shapes_, whole);
  const std::vector<const Node*> nodes = draft.nodes();
  judge_.add(nodes, kind_of(patch));
  if (judge_.count_rejections(nodes).exceed(before)) return rejected_replacement(nodes, kTargetCode);
  return find_unjudged(patch, nodes, kTargetCode);
}

std::optional<Refusal> TargetGuard::find_unjudged(const Patch& patch, std::span<const Node* const> nodes,
                                                  std::string_view code) const {
  const auto is_unknown = [&](const Node* node) {
    return depends_on_unknown_tensor(*node, judge_.profile(), shapes_);
  };
  if (nodes.size() <= patch.removed.size() || !patch.subject->graph().function() ||
      std::ranges::none_of(nodes, is_unknown))
    return std::nullopt;
  return decline(code,
                 "whether {} takes the nodes that would replace it depends on the callers of its function. "
                 "Add --inline-functions",
                 judge_.profile().name);
}

Refusal TargetGuard::rejected_replacement(std::span<const Node* const> nodes, std::string_view code) const {
  const Rejections count = judge_.count_rejections(nodes);
  const auto is_worst = [&](const Node* node) {
    const Rejections own = judge_.count_rejections({&node, 1});
    return (count.failing > 0 ? own.failing : own.total) > 0;
  };
  const Node& worst = **std::ranges::find_if(nodes, is_worst);
  if (code != kTargetCode && judge_.rejection_of(worst)->code == "opset") code = kOpsetCode;
  return decline(code, "{} would reject {} of the nodes that replace it. {}: {}", judge_.profile().name,
                 count.total, worst.op().qualified_name(), judge_.rejection_of(worst)->cause);
}

}  // namespace onnx_rewrite
