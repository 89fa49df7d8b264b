#include "rewrite/pattern/validate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/operators/schemas.h"
#include "ir/runtime_operators.h"
#include "ops/schema_fit.h"
#include "rewrite/pattern/scanner.h"
#include "target/formats/operator_spelling.h"

namespace onnx_rewrite::pattern {
namespace {

using NameSet = std::set<std::string, std::less<>>;

void validate_pattern_call(const Call& call, std::string_view file, NameSet& seen, NameSet& read) {
  if (call.domain.empty() && call.op == "Constant") {
    fail_at(
        file, call.line,
        "a pattern cannot hold a Constant. Write its number as the input, or add 'where constant (name)'");
  }
  for (const Argument& input : call.inputs) {
    if (input.kind == Argument::Kind::kAttribute)
      fail_at(file, call.line, "'@{}' can be an input only in a replacement", input.name);
    seen.insert(input.name);
    read.insert(input.name);
  }
  for (const std::string& output : call.outputs) {
    if (!seen.insert(output).second)
      fail_at(file, call.line, "'{}' is defined twice, or is read before it is defined", output);
  }
}

class ReplacementCheck {
 public:
  ReplacementCheck(const Form& form, const TextRule& rule)
      : pattern_(form.pattern), block_(form.replacement), rule_(rule) {}

  void run() {
    for (const Alias& alias : block_.aliases) check(alias);
    for (const Call& call : block_.calls) check(call);
    for (const std::string& result : pattern_.root().outputs) {
      if (!defined_.contains(result))
        fail_at(rule_.file, block_.line, "the replacement has to define '{}', the pattern's result", result);
    }
  }

 private:
  bool is_result(std::string_view name) const { return pattern_.producer_of(name) == &pattern_.root(); }
  bool is_kept(std::string_view name) const { return pattern_.has_value(name) && !is_result(name); }

  void define(const std::string& name, int line) {
    if (!defined_.insert(name).second) fail_at(rule_.file, line, "'{}' is defined twice", name);
  }

  void check(const Alias& alias) {
    if (!is_result(alias.name))
      fail_at(rule_.file, alias.line, "'{}' is not a result of the pattern's last node", alias.name);
    if (!is_kept(alias.source))
      fail_at(rule_.file, alias.line, "'{}' is not an input or an inner value of the pattern", alias.source);
    define(alias.name, alias.line);
  }

  void check(const Call& call) {
    if (call.allows_more_inputs || call.allows_more_attributes)
      fail_at(rule_.file, call.line, "'...' can stand only in a pattern");
    if (!call.domain.empty() && !rule_.imports.contains(call.domain)) {
      fail_at(rule_.file, call.line, "the domain '{0}' has no version. Add 'import {0} 1' before 'match'",
              call.domain);
    }
    for (const Argument& input : call.inputs) check(input, call.line);
    for (const Attribute& attribute : call.attributes) {
      const auto* variable = attribute.as<AttributeReference>();
      if (variable && !pattern_.has_attribute_variable(variable->name) && !is_kept(variable->name))
        fail_at(rule_.file, call.line, "the pattern has no '@{0}' and no input '{0}'", variable->name);
    }
    for (const std::string& output : call.outputs) {
      if (!output.starts_with('#') && is_kept(output))
        fail_at(rule_.file, call.line, "'{}' is a value of the pattern, which stays. Use another name",
                output);
      define(output, call.line);
      produced_.insert(output);
    }
  }

  void check(const Argument& input, int line) const {
    if (input.kind == Argument::Kind::kAttribute && !pattern_.has_attribute_variable(input.name))
      fail_at(rule_.file, line, "the pattern has no '@{}'", input.name);
    if (input.kind == Argument::Kind::kValue && !produced_.contains(input.name) && !is_kept(input.name))
      fail_at(rule_.file, line, "'{}' is not defined by the pattern or by an earlier node", input.name);
  }

  const Pattern& pattern_;
  const Block& block_;
  const TextRule& rule_;
  NameSet defined_;
  NameSet produced_;
};

/// `written` are the attributes that go into a model. In a pattern, 1 also matches 1.0.
void validate_operator(const Call& call, std::span<const Attribute> written, std::string_view file) {
  if (const auto mistake = find_misspelling({.domain = call.domain, .name = call.op}))
    fail_at(file, call.line, "{}", *mistake);
  if (!call.domain.empty() || is_runtime_operator("", call.op)) return;
  const std::set<std::string> known = attribute_names("", call.op);
  for (const Attribute& attribute : call.attributes) {
    if (known.contains(attribute.name)) continue;
    fail_at(file, call.line, "{} has no attribute '{}'. It has {}", call.op, attribute.name,
            known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")));
  }
  if (const auto misfit =
          find_misfit_at_every_opset(call.op, written, std::ssize(call.inputs), call.allows_more_inputs))
    fail_at(file, call.line, "{} {}", call.op, *misfit);
}

}  // namespace

void validate_pattern(const Block& block, std::string_view file) {
  if (!block.aliases.empty())
    fail_at(file, block.aliases.front().line, "expected inputs in brackets after '{}'",
            block.aliases.front().source);
  if (block.calls.empty()) fail_at(file, block.line, "the pattern has no node");
  NameSet seen;
  NameSet read;
  for (const Call& call : block.calls) validate_pattern_call(call, file, seen, read);
  for (const Call& call : std::span(block.calls).first(block.calls.size() - 1)) {
    if (std::ranges::any_of(call.outputs, [&](const std::string& name) { return read.contains(name); }))
      continue;
    fail_at(file, call.line, "nothing in the pattern reads '{}'. Every node has to lead to the last one",
            call.outputs.front());
  }
}

void validate_replacement(const Form& form, const TextRule& rule) { ReplacementCheck(form, rule).run(); }

void validate_operators(const TextRule& rule) {
  for (const Form& form : rule.forms) {
    for (const Call& call : form.pattern.calls) validate_operator(call, {}, rule.file);
    for (const Call& call : form.replacement.calls) validate_operator(call, call.attributes, rule.file);
  }
}

}  // namespace onnx_rewrite::pattern
