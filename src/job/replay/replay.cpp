#include "job/replay/replay.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "analysis/constants/constants.h"

namespace onnx_rewrite {
namespace {

std::string step_id(std::string_view rule, std::string_view graph, std::string_view node) {
  return fmt::format("{}\n{}\n{}", rule, graph, node);
}

/// Asks `veto` about the patches that the request's own lets through.
void add_veto(RewriteRequest& request, decltype(PassOptions::veto) veto) {
  request.pass_options.veto = [first = request.pass_options.veto,
                               second = std::move(veto)](const Patch& patch) {
    const std::optional<Refusal> refusal = first ? first(patch) : std::nullopt;
    return refusal ? refusal : second(patch);
  };
}

bool edits_whole_model(const Pass& pass, std::string_view name) {
  const auto rule = std::ranges::find(pass.rules, name, &Rule::name);
  return pass.rewrite_model || (rule != pass.rules.end() && !rule->rewrite);
}

}  // namespace

std::string id_of(const Patch& patch) {
  return step_id(patch.rule, graph_path(patch.subject->graph()), patch.subject->label());
}

std::string kind_of(const Patch& patch) {
  std::string kind = fmt::format("{} {}", patch.rule, patch.subject->op().name);
  for (const Value* input : patch.subject->inputs()) {
    const TensorPtr constant = constant_of(input);
    const Node* producer = input ? input->producer() : nullptr;
    const std::string_view source = producer ? std::string_view(producer->op().name) : "";
    kind += fmt::format(",{}", constant ? type_name(constant->type) : source);
  }
  std::set<std::string> readers;
  for (const Value* output : patch.subject->outputs()) {
    for (const Use& use : output ? output->uses() : std::span<const Use>())
      readers.insert(use.node ? use.node->op().name : "");
  }
  return fmt::format("{} {}", kind, fmt::join(readers, ","));
}

Replay::Replay(InputFilePtr input, RewriteRequest request)
    : input_(std::move(input)), request_(std::move(request)) {
  std::vector<RewriteStep> patches;
  RewriteRequest recorded = request_;
  add_veto(recorded, [&](const Patch& patch) {
    patches.push_back(
        {nullptr, patch.rule, std::string(patch.subject->label()), id_of(patch), kind_of(patch)});
    return std::optional<Refusal>();
  });
  const PipelineReport pipeline = load_rewritten(input_, recorded, recorded.passes).pipeline;
  std::map<std::string, const Pass*> owners;
  for (const PassReport& report : pipeline.passes) {
    if (report.pass->phase == Phase::kInterface) continue;  // What the user asked for is in every replay.
    std::set<std::string_view> rules;
    for (const Remark& remark : report.applied) {
      owners.emplace(step_id(remark.rule, remark.graph, remark.node), report.pass);
      if (rules.insert(remark.rule).second && edits_whole_model(*report.pass, remark.rule))
        steps_.push_back({report.pass, remark.rule});
    }
  }
  // A patch without an owner is a repeat, or belongs to a run that was given up for its growth.
  for (RewriteStep& patch : patches) {
    const auto owner = owners.extract(patch.id);
    if (!owner) continue;
    patch.pass = owner.mapped();
    steps_.push_back(std::move(patch));
  }
}

RewrittenModel Replay::run_first(size_t count) const {
  RewriteRequest partial = request_;
  std::unordered_set<std::string_view> allowed;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (i < count) allowed.insert(steps_[i].id);
    if (i >= count && steps_[i].id.empty()) partial.pass_options.skipped_rules.insert(steps_[i].rule);
  }
  add_veto(partial, [&](const Patch& patch) {
    return allowed.contains(id_of(patch)) ? std::nullopt : std::optional(decline("replay", "it comes later"));
  });
  return load_rewritten(input_, partial, partial.passes);
}

std::optional<RewriteStep> Replay::find_culprit(
    const std::function<bool(const RewrittenModel&)>& is_bad) const {
  if (steps_.empty() || is_bad(run_first(0))) return std::nullopt;
  size_t good = 0;
  size_t bad = steps_.size();
  while (bad - good > 1) {
    const size_t middle = good + ((bad - good) / 2);
    (is_bad(run_first(middle)) ? bad : good) = middle;
  }
  return steps_[good];
}

}  // namespace onnx_rewrite
