#include "job/proposals.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "job/settings/settings.h"
#include "onnx_rewrite/error.h"
#include "passes/convert/opset/options.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

/// One flag of a proposal.
struct Flag {
  std::string_view name;
  std::string value;        ///< Empty if it takes none.
  std::string shown_value;  ///< In place of a value that only the user knows.
};

std::string flag_text(const Flag& flag) {
  const Option& option = *find_option(flag.name, kForRewrite).option;
  std::string text =
      option.short_flag.empty() ? fmt::format("--{}", flag.name) : std::string(option.short_flag);
  if (flag.value.empty()) return text;
  return fmt::format("{} {}", text, flag.shown_value.empty() ? flag.value : flag.shown_value);
}

class Proposer {
 public:
  Proposer(const RewriteRequest& request, const TargetReport& report) : request_(request), report_(report) {}

  std::vector<Proposal> run(const ModelTraits& traits) && {
    for (const Pass& pass : all_passes()) {
      const Option* option = find_option(pass.name, kForRewrite).option;
      const bool has_own_flag = option->is_pass_switch && pass.enabled_by != EnabledBy::kOptimize &&
                                pass.fidelity != Fidelity::kLossy && pass.name != kConvertOpset;
      const bool may_help =
          pass.rewrite_model ? pass.phase == Phase::kPrepare && traits.has_functions : is_relevant(pass);
      if (has_own_flag && may_help) propose({Flag{pass.name}});
    }
    propose({Flag{"optimize"}});
    if (std::ranges::any_of(report_.findings, [](const Finding& each) {
          return each.cause.find("int64") != std::string::npos;
        }))
      propose_narrow_io(traits.int64_inputs);
    if (is_relevant(pass_named("remove-qdq"))) {
      for (const ElementType type : traits.quantized_types)
        propose({{"qdq-types", std::string(type_name(type))}});
    }
    return std::move(proposals_);
  }

 private:
  /// Whether one of its rules would be shown a node that has a finding.
  bool is_relevant(const Pass& pass) const {
    const auto is_found = [&](const std::string& op) {
      return std::ranges::any_of(report_.findings,
                                 [&](const Finding& each) { return each.operators.contains(op); });
    };
    return std::ranges::any_of(pass.rules, [&](const Rule& rule) {
      return rule.operators.empty() || std::ranges::any_of(rule.operators, is_found);
    });
  }

  /// Resolves the flags as if the user had added them to the command line. They are dropped if that is an
  /// error, or if they only switch passes and none comes on.
  void propose(const std::vector<Flag>& flags) {
    Settings settings = *request_.settings;
    settings.scope = kForRewrite;  // The hints of `check` are for a rewrite too.
    for (const Flag& flag : flags) settings.set(flag.name, flag.value.empty() ? "true" : flag.value);
    ResolvedSettings resolved;
    try {
      resolve(std::move(settings), resolved);
    } catch (const Error&) {
      return;
    }
    const bool sets_option = find_option(flags.front().name, kForRewrite).option->owner != nullptr;
    const bool has_effect = sets_option || resolved.request.passes != request_.passes;
    std::string text = fmt::to_string(fmt::join(flags | std::views::transform(flag_text), " "));
    if (has_effect) proposals_.push_back({std::move(text), std::move(resolved.request)});
  }

  /// Only the user knows the ranges, so the smallest is tried.
  void propose_narrow_io(const std::vector<std::string>& inputs) {
    const AssumedRanges& known = request_.pass_options.assumed_ranges;
    const bool are_flags = request_.settings->given.contains(find_option("assume-range", kForRewrite).option);
    std::vector<Flag> flags{{"narrow-io"}};
    for (const std::string& input : inputs) {
      if (std::ranges::count(known, input, &AssumedRange::input) == 0)
        flags.push_back({"assume-range", input + ":0,1", input + ":MIN,MAX"});
    }
    // The first flag would replace the ranges of a config file or a profile.
    if (flags.size() > 1 && !are_flags) {
      for (const AssumedRange& range : known)
        flags.push_back({"assume-range", fmt::format("{}:{},{}", range.input, range.least, range.most)});
    }
    propose(flags);
  }

  const RewriteRequest& request_;
  const TargetReport& report_;
  std::vector<Proposal> proposals_;
};

}  // namespace

ModelTraits traits_of(const Model& model) {
  ModelTraits traits{.has_functions = !model.functions().empty()};
  ShapeAnalysis shapes(model);
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (is_quantize(&node)) traits.quantized_types.insert(storage_type(node, shapes));
    }
  });
  traits.quantized_types.erase(ElementType::kUndefined);
  for (const Declaration& input : model.graph().inputs()) {
    if (!input.value->is_removed() && input.type && input.type->element == ElementType::kInt64 &&
        !constant_of(input.value))
      traits.int64_inputs.emplace_back(input.value->name());
  }
  return traits;
}

std::vector<Proposal> propose_flags(const RewriteRequest& request, const ModelTraits& traits,
                                    const TargetReport& report) {
  return request.settings ? Proposer(request, report).run(traits) : std::vector<Proposal>();
}

}  // namespace onnx_rewrite
