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

}  // namespace onnx_rewrite
