#pragma once

#include <string>
#include <vector>

#include "rewrite/pattern/pattern.h"
#include "rewrite/rule.h"

namespace onnx_rewrite::pattern {

/// One `match` with its `replace`.
struct Form {
  Pattern pattern;
  Block replacement;
};

struct TextRule {
  std::string name;
  std::string summary;
  Fidelity fidelity = Fidelity::kExact;
  Rule::Kind kind = Rule::Kind::kOptimize;
  Opsets imports;           ///< The domains that a replacement may bring into a model.
  std::vector<Form> forms;  ///< The first that gives a patch wins.
  std::string file;
  int line = 0;
};

/// `rule` has to outlive the result.
Rule to_rule(const TextRule& rule);

/// Those of rules/. They are parsed on first use.
std::vector<Rule> built_in_rules(Rule::Kind kind);

}  // namespace onnx_rewrite::pattern
