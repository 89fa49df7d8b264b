#include <algorithm>
#include <array>
#include <iterator>

#include "rewrite/pattern/parse.h"

namespace onnx_rewrite::pattern {
namespace {

struct BuiltInFile {
  std::string_view name;
  std::string_view text;
};

std::vector<TextRule> parse_built_in_files() {
  static constexpr auto kFiles = std::to_array<BuiltInFile>({
#include "built_in_rules.inc"  // CMake writes it.
  });
  std::vector<TextRule> rules;
  for (const auto& [name, text] : kFiles)
    std::ranges::move(parse_rules(std::string(text), name), std::back_inserter(rules));
  return rules;
}

}  // namespace

std::vector<Rule> built_in_rules(Rule::Kind kind) {
  static const std::vector<TextRule> all = parse_built_in_files();
  std::vector<Rule> rules;
  for (const TextRule& rule : all) {
    if (rule.kind == kind) rules.push_back(to_rule(rule));
  }
  return rules;
}

}  // namespace onnx_rewrite::pattern
