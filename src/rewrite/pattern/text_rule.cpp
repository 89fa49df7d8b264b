#include "rewrite/pattern/text_rule.h"

#include <algorithm>
#include <utility>

#include "rewrite/pattern/replace.h"

namespace onnx_rewrite::pattern {
namespace {

Outcome rewrite(const TextRule& rule, const Node& node, ShapeAnalysis& shapes) {
  std::optional<Refusal> first_refusal;
  for (const Form& form : rule.forms) {
    const std::optional<Match> found = match(form.pattern, node, shapes, &first_refusal);
    if (!found) continue;
    Outcome outcome = replace(rule, form, *found, shapes);
    if (std::holds_alternative<Patch>(outcome)) return outcome;
    if (auto* refusal = std::get_if<Refusal>(&outcome); refusal && !first_refusal)
      first_refusal = std::move(*refusal);
  }
  return first_refusal ? Outcome(*std::move(first_refusal)) : kNotACandidate;
}

}  // namespace

Rule to_rule(const TextRule& rule) {
  std::vector<std::string> operators;
  for (const Form& form : rule.forms) {
    std::string name = Operator{form.pattern.root().domain, form.pattern.root().op}.qualified_name();
    if (std::ranges::count(operators, name) == 0) operators.push_back(std::move(name));
  }
  return {
      .name = rule.name,
      .summary = rule.summary,
      .rewrite = [&rule](const Node& node, Context& context) { return rewrite(rule, node, context.shapes); },
      .operators = std::move(operators),
      .fidelity = rule.fidelity,
      .kind = rule.kind};
}

}  // namespace onnx_rewrite::pattern
