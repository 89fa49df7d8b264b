#include "analysis/shapes/rules.h"

namespace onnx_rewrite {
namespace {

ShapeRules make_rules() {
  ShapeRules rules;
  add_layout_rules(rules);
  add_slicing_rules(rules);
  add_window_rules(rules);
  add_math_rules(rules);
  add_runtime_rules(rules);
  add_contents_rules(rules);  // Last, since they need the output's shape.
  return rules;
}

}  // namespace

void ShapeRules::add(std::initializer_list<std::string_view> names, const ShapeRule& rule,
                     std::string_view domain) {
  for (const std::string_view name : names) rules_[{name, domain}].push_back(rule);
}

bool ShapeRules::knows(const Operator& op) const { return rules_.contains({op.name, op.domain}); }

void ShapeRules::apply(NodeView& view) const {
  const Operator& op = view.node().op();
  const auto found = rules_.find({op.name, op.domain});
  if (found == rules_.end() || view.node().is_too_new()) return;
  for (const ShapeRule& rule : found->second) {
    try {
      rule(view);
    } catch (const NotKnown&) {
      continue;  // What the rule has set stands.
    }
  }
}

const ShapeRules& shape_rules() {
  static const ShapeRules rules = make_rules();
  return rules;
}

void like_first_input(NodeView& view) {
  view.output().type = view.input(0).type;
  view.set_shape(view.shape(0));
}

}  // namespace onnx_rewrite
