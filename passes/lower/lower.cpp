// A node that the target rejects is rewritten into forms that the target has. The rules are those of this
// folder, and the ones of rules/ and of other passes whose kind says so.
#include <algorithm>
#include <iterator>

#include "passes/lower/function_body.h"
#include "passes/lower/operators/rules.h"
#include "passes/pipeline.h"
#include "passes/user_rules/user_rules.h"
#include "rewrite/pattern/text_rule.h"

namespace onnx_rewrite {
namespace {

std::vector<Rule> borrowed_rules(const PassOptions& options) {
  std::vector<Rule> rules = user_lowering_rules(options);
  std::ranges::move(pattern::built_in_rules(Rule::Kind::kLower), std::back_inserter(rules));
  for (const auto rules_of_file :
       {lower::convolution_rules, lower::deformable_rules, lower::elementwise_rules, lower::gather_rules,
        lower::grid_sample_rules, lower::image_layer_rules, lower::layout_rules, lower::lift_rules,
        lower::pool_rules, lower::product_rules, lower::quantization_rules, lower::rank_rules,
        lower::recurrent_rules, lower::reduction_rules, lower::resize_rules, lower::small_pool_rules,
        lower::type_rules})
    std::ranges::move(rules_of_file(), std::back_inserter(rules));
  for (const Pass& pass : all_passes()) {
    if (pass.phase == Phase::kLower || std::ranges::count(options.turned_off, &pass) > 0) continue;
    std::ranges::copy_if(pass.rules, std::back_inserter(rules),
                         [](const Rule& rule) { return rule.kind == Rule::Kind::kLower; });
  }
  return rules;
}

}  // namespace

Pass lower_pass() {
  constexpr int64_t kFirstWithFullBroadcasting = 8;
  std::vector<Rule> rules = lower::norm_rules();  // Ahead of ONNX's bodies for them.
  rules.push_back({.name = "function-body",
                   .summary = "Replace an operator with the function by which ONNX defines it",
                   .rewrite = expand_function_body,
                   .fidelity = Fidelity::kRounding,
                   .kind = Rule::Kind::kLower,
                   .first_opset = kFirstWithFullBroadcasting});
  return {.name = "lower",
          .summary = "Rewrite what the target rejects into forms that it has",
          .fidelity = Fidelity::kRounding,
          .enabled_by = EnabledBy::kTarget,
          .phase = Phase::kLower,
          .rules = std::move(rules),
          .more_rules = borrowed_rules,
          .end_sweep = import_user_domains,
          .reveals_shapes = true};
}

}  // namespace onnx_rewrite
