// The rules of all passes, as `onnx-rewrite rules` lists them and `--skip-rule` names them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

struct ListedRule : Rule {
  const Pass* pass = nullptr;
};

/// In the order of their passes. A rule that lowering borrows is listed once, with its own pass.
std::vector<ListedRule> list_rules(const PassOptions& options);

/// In any case. Throws a usage error that offers the nearest names.
const ListedRule& rule_named(std::string_view name, std::span<const ListedRule> rules);

}  // namespace onnx_rewrite
