#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// The rules of a pass that are not skipped, by operator.
class RuleSet {
 public:
  RuleSet(const Pass& pass, const PassOptions& options);
  RuleSet(const RuleSet&) = delete;
  RuleSet(RuleSet&&) = default;

  std::span<const Rule* const> rules_for(const Node& node);

 private:
  std::vector<Rule> rules_;
  absl::flat_hash_map<const Operator*, std::vector<const Rule*>> by_operator_;
};

/// The rule's answer. A patch or a refusal comes with the rule's name.
Outcome apply_rule(const Rule& rule, const Node& node, Context& context);

}  // namespace onnx_rewrite
