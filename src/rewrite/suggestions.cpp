#include "rewrite/suggestions.h"

#include <map>
#include <set>

#include "analysis/walk.h"
#include "rewrite/driver.h"

namespace onnx_rewrite {
namespace {

std::vector<std::string> suggest(const Model& model, std::span<const Pass* const> passes) {
  std::vector<std::string> sentences;
  for (const Pass* pass : passes) {
    const Suggestion& suggestion = pass->suggestion;
    if (!suggestion.applies_to) continue;
    const size_t count = count_nodes_if(model, suggestion.applies_to);
    if (count > 0)
      sentences.push_back(fmt::format("{} {}", count, count == 1 ? suggestion.for_one : suggestion.for_many));
  }
  return sentences;
}

void suggest_opsets(PipelineReport& pipeline) {
  std::map<std::string_view, int> counts;
  for (const PassReport& report : pipeline.passes) {
    for (const Remark& remark : report.declined) {
      if (remark.code == kFasterOpsetCode) ++counts[remark.detail];
    }
  }
  for (const auto& [advice, count] : counts)
    pipeline.suggestions.push_back(fmt::format("{} ({} here)", advice, count));
}

}  // namespace

void add_suggestions(const Model& model, const PassOptions& options, PipelineReport& pipeline) {
  pipeline.suggestions = suggest(model, options.unmentioned);
  if (!options.target) suggest_opsets(pipeline);  // A target chooses its opset itself.
}

void name_idle_user_rules(const PassOptions& options, PipelineReport& pipeline) {
  for (const PassReport& report : pipeline.passes) {
    if (report.pass->fidelity != Fidelity::kUnproven) continue;
    std::set<std::string_view> busy(options.skipped_rules.begin(), options.skipped_rules.end());
    for (const auto* remarks : {&report.applied, &report.declined}) {
      for (const Remark& remark : *remarks) busy.insert(remark.rule);
    }
    for (const Rule& rule : rules_of(*report.pass, options)) {
      if (!busy.contains(rule.name))
        pipeline.suggestions.push_back(fmt::format("your rule '{}' matched no node", rule.name));
    }
  }
}

}  // namespace onnx_rewrite
