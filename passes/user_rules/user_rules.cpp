// Applies the text rules of the files that --rules names.
#include "passes/user_rules/user_rules.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "analysis/walk.h"
#include "fail.h"
#include "io/file/input_file.h"
#include "io/opset_import.h"
#include "passes/pipeline.h"
#include "passes/user_rules/loop_detector.h"
#include "rewrite/pattern/parse.h"
#include "rewrite/pattern/validate.h"

namespace onnx_rewrite {
namespace {

using pattern::TextRule;

struct UserRules {
  std::vector<std::shared_ptr<const TextRule>> rules;
  Opsets imports;
};

std::string read_rule_file(const std::string& path) {
  constexpr uint64_t kLargest = uint64_t{16} << 20;
  if (path == "-") fail(ErrorKind::kUsage, "rules cannot come from standard input. Name a file");
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    fail(ErrorKind::kUsage, "'{}' is a folder. Name a rule file", path);
  try {
    const InputFilePtr file = InputFile::open(path);
    if (file->size() > kLargest) fail(ErrorKind::kUsage, "'{}' is over 16 MiB, so it is no rule file", path);
    return file->read_all();
  } catch (const Error& error) {
    throw Error(ErrorKind::kUsage, error.what());
  }
}

bool is_built_in_rule(const std::string& name) {
  return std::ranges::any_of(all_passes(), [&](const Pass& pass) {
    return std::ranges::count(rules_of(pass, {}), name, &Rule::name) > 0;
  });
}

void add_rule(TextRule rule, UserRules& all) {
  pattern::validate_operators(rule);
  if (is_built_in_rule(rule.name))
    fail(ErrorKind::kUsage, "{}:{}: '{}' is the name of a built-in rule. Choose another", rule.file,
         rule.line, rule.name);
  for (const auto& other : all.rules) {
    if (other->name != rule.name) continue;
    fail(ErrorKind::kUsage, "{}:{}: there is a rule '{}' already, at {}:{}", rule.file, rule.line, rule.name,
         other->file, other->line);
  }
  for (const auto& [domain, version] : rule.imports) {
    const int64_t first = all.imports.try_emplace(domain, version).first->second;
    if (first == version) continue;
    fail(ErrorKind::kUsage, "{}:{}: the rule imports version {} of {}, and an earlier one version {}",
         rule.file, rule.line, version, domain, first);
  }
  rule.fidelity = std::max(rule.fidelity, Fidelity::kUnproven);
  all.rules.push_back(std::make_shared<const TextRule>(std::move(rule)));
}

void add_rule_file(PassOptions& options, const std::string& path) {
  for (TextRule& rule : pattern::parse_rules(read_rule_file(path), path))
    add_rule(std::move(rule), options.edit<UserRules>());
}

std::vector<Rule> watched_rules(const PassOptions& options) {
  const auto detector = std::make_shared<LoopDetector>();
  std::vector<Rule> rules;
  for (const auto& text : options.get<UserRules>().rules) {
    if (text->kind != Rule::Kind::kOptimize) continue;
    Rule& rule = rules.emplace_back(to_rule(*text));
    rule.rewrite = [detector, text, rewrite = rule.rewrite](const Node& node, Context& context) {
      Outcome outcome = rewrite(node, context);
      if (std::holds_alternative<Patch>(outcome)) detector->note_proposal(*text, node, context);
      return outcome;
    };
  }
  return rules;
}

}  // namespace

/// These need no watching, since lowering commits only what leaves fewer nodes rejected.
std::vector<Rule> user_lowering_rules(const PassOptions& options) {
  std::vector<Rule> rules;
  if (std::ranges::count(options.turned_off, "user-rules", &Pass::name) > 0) return rules;
  for (const auto& text : options.get<UserRules>().rules) {
    if (text->kind == Rule::Kind::kLower) rules.push_back(to_rule(*text));
  }
  return rules;
}

void import_user_domains(Model& model, const PassOptions& options, PassReport& /*report*/) {
  const Opsets& imports = options.get<UserRules>().imports;
  if (imports.empty()) return;
  for_each_node(model, [&](const Node& node) {
    const auto entry = imports.find(node.op().domain);
    if (entry != imports.end() && node.graph().opset(entry->first) == 0)
      add_opset_import(model, node.graph(), entry->first, entry->second);
  });
}

Pass user_rules_pass() {
  return {.name = "user-rules",
          .summary = "Apply your own text rules",
          .fidelity = Fidelity::kUnproven,
          .more_rules = watched_rules,
          .end_sweep = import_user_domains,
          .reveals_shapes = true,
          .options = {{{.name = "rules",
                        .placeholder = "FILE",
                        .help = "A file of text rules to apply",
                        .is_repeatable = true,
                        .adds_to_profile = true,
                        .names_input_file = true},
                       add_rule_file}}};
}

}  // namespace onnx_rewrite
