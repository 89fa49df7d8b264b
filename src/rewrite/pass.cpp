#include "rewrite/pass.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace onnx_rewrite {

Pass with_one_rule(Pass pass, NodeRewrite* rewrite, std::vector<std::string> operators, Rule::Kind kind) {
  pass.rules = {{std::string(pass.name), std::string(pass.summary), rewrite, std::move(operators),
                 pass.fidelity, kind}};
  return pass;
}

std::vector<Rule> rules_of(const Pass& pass, const PassOptions& options) {
  std::vector<Rule> rules = pass.rules;
  if (pass.rewrite_model) rules.insert(rules.begin(), with_one_rule(pass, nullptr, {}).rules.front());
  if (pass.more_rules) std::ranges::move(pass.more_rules(options), std::back_inserter(rules));
  return rules;
}

RuleSet::RuleSet(const Pass& pass, const PassOptions& options) : rules_(rules_of(pass, options)) {
  std::erase_if(rules_,
                [&](const Rule& rule) { return !rule.rewrite || options.skipped_rules.contains(rule.name); });
}

std::span<const Rule* const> RuleSet::rules_for(const Operator& op) {
  const auto [entry, is_new] = by_operator_.try_emplace(&op);
  if (!is_new) return entry->second;
  const std::string name = op.qualified_name();
  for (const Rule& rule : rules_) {
    const bool is_root = op.is_built_in(op.domain) && std::ranges::count(rule.operators, name) > 0;
    if (is_root || rule.operators.empty()) entry->second.push_back(&rule);
  }
  return entry->second;
}

Outcome apply_rule(const Rule& rule, const Node& node, Context& context) {
  if (rule.first_opset > 0 && node.graph().opset() < rule.first_opset) return kNotACandidate;
  if (!rule.operators.empty() && !rule.sees_newer_versions && node.is_too_new()) return kNotACandidate;
  Outcome outcome = rule.rewrite(node, context);
  if (auto* refusal = std::get_if<Refusal>(&outcome)) refusal->rule = rule.name;
  if (auto* patch = std::get_if<Patch>(&outcome)) {
    patch->rule = rule.name;
    patch->fidelity = rule.fidelity;
  }
  return outcome;
}

}  // namespace onnx_rewrite
