#include "job/proposals.h"

#include <algorithm>

#include "analysis/constants.h"
#include "analysis/quantization.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

class Proposer {
 public:
  Proposer(const RewriteRequest& request, const TargetReport& report) : request_(request), report_(report) {}

  std::vector<Proposal> run(const ModelTraits& traits) && {
    for (const Pass& pass : all_passes()) {
      const bool has_own_flag = pass.enabled_by != EnabledBy::kOptimize && pass.fidelity != Fidelity::kLossy;
      const bool may_help =
          pass.rewrite_model ? pass.phase == Phase::kPrepare && traits.has_functions : is_relevant(pass);
      if (has_own_flag && may_help && !is_on(pass)) propose(fmt::format("--{}", pass.name), pass);
    }
    propose_optimizing();
    if (std::ranges::any_of(report_.findings, [](const Finding& each) {
          return each.cause.find("int64") != std::string::npos;
        }))
      propose_narrow_io(traits.int64_inputs);
    if (const Pass& remove_qdq = pass_named("remove-qdq"); is_relevant(remove_qdq)) {
      for (const ElementType type : traits.quantized_types) {
        PassOptions& options = propose(fmt::format("--qdq-types {}", type_name(type)), remove_qdq);
        remove_qdq.options.front().set(options, std::string(type_name(type)));
      }
    }
    return std::move(proposals_);
  }

 private:
  bool is_on(const Pass& pass) const { return std::ranges::count(request_.passes, &pass) > 0; }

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

  static void turn_on(const Pass& pass, RewriteRequest& request) {
    std::erase(request.pass_options.turned_off, &pass);
    const auto place =
        std::ranges::lower_bound(request.passes, &pass);  // They are in the order of their table.
    if (place == request.passes.end() || *place != &pass) request.passes.insert(place, &pass);
  }

  PassOptions& propose(std::string flags, const Pass& pass) {
    RewriteRequest& request = proposals_.emplace_back(std::move(flags), request_).request;
    turn_on(pass, request);
    return request.pass_options;
  }

  void propose_optimizing() {
    RewriteRequest request = request_;
    for (const Pass& pass : all_passes()) {
      const bool is_turned_off = std::ranges::count(request_.pass_options.turned_off, &pass) > 0;
      if (pass.enabled_by == EnabledBy::kOptimize && !pass.rewrite_model && !is_turned_off)
        turn_on(pass, request);
    }
    if (request.passes != request_.passes) proposals_.push_back({"-O", std::move(request)});
  }

  /// Only the user knows the ranges, so the trial takes the smallest.
  void propose_narrow_io(const std::vector<std::string>& inputs) {
    PassOptions& options = propose("--narrow-io", pass_named("narrow-int64"));
    options.narrow_io = true;
    for (const std::string& input : inputs) {
      if (std::ranges::count(options.assumed_ranges, input, &AssumedRange::input) > 0) continue;
      options.assumed_ranges.push_back({input, 0, 1});
      proposals_.back().flags += fmt::format(" --assume-range {}:MIN,MAX", input);
    }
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
  return Proposer(request, report).run(traits);
}

}  // namespace onnx_rewrite
