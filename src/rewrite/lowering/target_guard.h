// Holds patches against the target.
#pragma once

#include <optional>

#include "rewrite/lowering/draft.h"
#include "rewrite/pass.h"
#include "target/judge.h"

namespace onnx_rewrite {

class TargetGuard {
 public:
  TargetGuard(DraftSpace& space, const Profile& profile, ShapeAnalysis& shapes)
      : space_(space), shapes_(shapes), judge_(space.model(), profile, shapes) {}

  const Judge& judge() const { return judge_; }

  /// Why the patch would leave more nodes that fail or fall back.
  std::optional<Refusal> find_harm(const Patch& patch);

  /// For a node that the target rejects: the best patch that leaves fewer such nodes, or why there is none.
  Outcome lower(const Node& node, RuleSet& rules, Context& context);

  /// What the patch's nodes compute at most. Ask before it is applied, and pass it on with its nodes
  /// afterwards.
  Workload::Kind kind_of(const Patch& patch) const;
  void note_applied(std::span<const Node* const> nodes, Workload::Kind kind) { judge_.add(nodes, kind); }

 private:
  class Lowering;

  /// In a function, where types and ranks are unknown, a patch may not add nodes that they could turn away.
  std::optional<Refusal> find_unjudged(const Patch& patch, std::span<const Node* const> nodes,
                                       std::string_view code) const;
  Refusal rejected_replacement(std::span<const Node* const> nodes, std::string_view code) const;

  DraftSpace& space_;
  ShapeAnalysis& shapes_;
  Judge judge_;
};

}  // namespace onnx_rewrite
