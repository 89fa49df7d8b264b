#include "rewrite/pattern/parse.h"

#include <absl/strings/str_replace.h>

#include <utility>

#include "rewrite/pattern/conditions.h"
#include "rewrite/pattern/parse_block.h"
#include "rewrite/pattern/validate.h"

namespace onnx_rewrite::pattern {
namespace {

constexpr int64_t kFormatVersion = 1;

Pattern parse_match(Scanner& scanner, OperatorVariable variable) {
  Block block = parse_block(scanner, variable);
  validate_pattern(block, scanner.file());
  Pattern pattern{std::move(block.calls)};
  parse_conditions(scanner, pattern);
  return pattern;
}

void parse_form(Scanner& scanner, OperatorVariable variable, TextRule& rule) {
  scanner.expect("match");
  Form form{parse_match(scanner, variable)};
  if (!scanner.accept("replace")) scanner.fail_expected("'where' or 'replace'");
  form.replacement = parse_block(scanner, variable);
  validate_replacement(form, rule);
  rule.forms.push_back(std::move(form));
}

/// Reads the form that follows once for each operator.
void parse_for(Scanner& scanner, TextRule& rule) {
  const std::string name = scanner.identifier("a name for the operator");
  scanner.expect("in");
  std::vector<std::string> operators;
  do {
    operators.push_back(scanner.label("an operator"));
  } while (scanner.accept(","));
  const size_t start = scanner.position();
  for (const std::string& op : operators) {
    scanner.go_back_to(start);
    parse_form(scanner, {name, op}, rule);
  }
}

Fidelity parse_fidelity(Scanner& scanner) {
  for (const Fidelity fidelity : {Fidelity::kExact, Fidelity::kRounding, Fidelity::kLossy}) {
    if (scanner.accept(fidelity_name(fidelity))) return fidelity;
  }
  scanner.fail_expected("exact, rounding or lossy");
}

Rule::Kind parse_kind(Scanner& scanner) {
  if (scanner.accept("optimize")) return Rule::Kind::kOptimize;
  if (scanner.accept("lower")) return Rule::Kind::kLower;
  scanner.fail_expected("optimize or lower");
}

void parse_import(Scanner& scanner, TextRule& rule) {
  const int line = scanner.line();
  const std::string domain = scanner.label("a domain, such as com.microsoft");
  const int64_t version = scanner.integer();
  if (canonical_domain(domain).empty())
    fail_at(rule.file, line, "a rule cannot change the standard opset. Write a condition: where opset >= 13");
  if (version < 1) fail_at(rule.file, line, "the version of a domain is at least 1");
  rule.imports[domain] = version;
}

/// Only the tests run it.
void skip_case(Scanner& scanner) {
  if (scanner.accept("at")) {
    scanner.expect("opset");
    scanner.integer();
  }
  if (!scanner.is_at_word("before")) scanner.fail_expected("'before'");
  scanner.skip_graph();  // The keyword is the graph's name.
  scanner.expect("after");
  if (!scanner.accept("unchanged")) parse_block(scanner);
}

void parse_clause(Scanner& scanner, TextRule& rule) {
  if (scanner.is_at_word("match")) {
    parse_form(scanner, {}, rule);
  } else if (scanner.accept("for")) {
    parse_for(scanner, rule);
  } else if (scanner.accept("kind")) {
    rule.kind = parse_kind(scanner);
  } else if (scanner.accept("fidelity")) {
    rule.fidelity = parse_fidelity(scanner);
  } else if (scanner.accept("import")) {
    parse_import(scanner, rule);
  } else if (scanner.is_at_word("before") || scanner.is_at_word("at")) {
    skip_case(scanner);
  } else {
    scanner.fail_expected("match, for, kind, fidelity, import, before or rule");
  }
}

TextRule parse_rule(Scanner& scanner) {
  TextRule rule{.file = std::string(scanner.file()), .line = scanner.line()};
  scanner.expect("rule");
  rule.name = scanner.label("the name of the rule");
  rule.summary = scanner.quoted("a summary in quotes after the name of the rule");
  while (!scanner.is_at_end() && !scanner.is_at_word("rule")) parse_clause(scanner, rule);
  if (rule.forms.empty()) fail_at(rule.file, rule.line, "the rule '{}' has no 'match'", rule.name);
  return rule;
}

void parse_version(Scanner& scanner) {
  const int line = scanner.line();
  if (!scanner.accept("format"))
    fail_at(scanner.file(), line, "a rule file has to start with 'format {}'", kFormatVersion);
  if (const int64_t version = scanner.integer(); version != kFormatVersion) {
    fail_at(scanner.file(), line, "the file has format {}, and this release reads only format {}", version,
            kFormatVersion);
  }
}

}  // namespace

std::vector<TextRule> parse_rules(std::string text, std::string_view file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  if (text.find('\0') != std::string::npos)
    fail_at(file, 1, "the file is binary or UTF-16. Save rules as UTF-8");
  Scanner scanner(text, file);
  parse_version(scanner);
  std::vector<TextRule> rules;
  while (!scanner.is_at_end()) rules.push_back(parse_rule(scanner));
  return rules;
}

Pattern parse_pattern(std::string_view text) {
  Scanner scanner(text, "pattern");
  Pattern pattern = parse_match(scanner, {});
  if (!scanner.is_at_end()) scanner.fail_expected("'where'");
  return pattern;
}

}  // namespace onnx_rewrite::pattern
