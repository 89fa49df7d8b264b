// Lowering rewrites a node that the target rejects, and then in turn the rejected nodes of its replacement.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ops/schema_fit.h"
#include "rewrite/apply/applier.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/lowering/clean_up.h"
#include "rewrite/lowering/target_guard.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {

namespace {

/// The first refusal is reported, unless a later one has a way out.
bool is_more_useful(const Refusal& refusal, const std::optional<Refusal>& earlier) {
  const auto has_way_out = [](const Refusal& each) {
    return each.code == kOpsetCode || each.code == "dynamic-size";
  };
  return !earlier || (has_way_out(refusal) && !has_way_out(*earlier));
}

/// The least comes first: a user's own rule, then an exact one.
std::pair<bool, Fidelity> precedence_of(const Patch& patch) {
  return {patch.fidelity < Fidelity::kUnproven, patch.fidelity};
}

}  // namespace

/// One rule's attempt at a node.
class TargetGuard::Lowering {
 public:
  Lowering(TargetGuard& guard, RuleSet& rules, Context& context, const Patch& patch)
      : guard_(guard),
        judge_(guard.judge_),
        rules_(rules),
        context_(context),
        before_(judge_.count_rejections(nodes_gone_with(patch))),
        is_quantized_(is_quantized_unit(*patch.subject)),
        draft_(guard.space_, guard.shapes_, patch),
        fidelity_(patch.fidelity) {}

  Outcome run() && {
    constexpr int kMostFurtherRules = 4;
    if (before_.total == 0) return decline("still-rejected", "other readers need its result as it is");
    lower_rejected(draft_.nodes(), kMostFurtherRules);
    const std::vector<const Node*> nodes = draft_.nodes();
    const Rejections after = judge_.count_rejections(nodes);
    if (!after.are_fewer_than(before_)) return guard_.rejected_replacement(nodes, "still-rejected");
    if (auto refusal = find_flaw(nodes)) return *refusal;
    Patch patch = draft_.to_patch();
    if (auto refusal = guard_.find_unjudged(patch, nodes, "unknown-shape")) return *refusal;
    patch.fidelity = fidelity_;
    patch.leaves_constants = std::ranges::any_of(nodes, [&](const Node* node) {
      return judge_.workload().kind_of(*node) == Workload::Kind::kConstant;
    });
    if (!unproven_rule_.empty()) patch.rule = unproven_rule_;  // It is the one to blame, and to skip.
    if (!further_rules_.empty())
      patch.description += fmt::format(", and then rewritten by {}", fmt::join(further_rules_, ", "));
    if (auto refusal = find_obstacle(patch)) return *refusal;
    return patch;
  }

 private:
  void lower_rejected(std::vector<const Node*> nodes, int depth) {
    clean_up(draft_, nodes, context_.shapes);
    judge_.add(draft_.nodes(), Workload::Kind::kData);
    for (const Node* node : nodes) {
      if (depth == 0 || node->is_removed() || !judge_.rejection_of(*node)) continue;
      if (const std::optional<Patch> patch = best_patch_for(*node)) {
        fidelity_ = std::max(fidelity_, patch->fidelity);
        further_rules_.insert(patch->rule);
        if (patch->fidelity >= Fidelity::kUnproven) unproven_rule_ = patch->rule;
        lower_rejected(draft_.refine(*patch), depth - 1);
      }
    }
  }

  /// Only one draft can live, so these patches are not judged. They are ranked by the operators that the
  /// target lacks.
  std::optional<Patch> best_patch_for(const Node& node) {
    const auto is_lacking = [&](const NewNode& each) {
      return !supports(judge_.profile(), Operator{each.domain, each.op}.qualified_name());
    };
    const auto rank = [&](const Patch& patch) {
      return std::pair(std::ranges::count_if(patch.nodes, is_lacking), precedence_of(patch));
    };
    std::optional<Patch> best;
    for (const Rule* rule : rules_.rules_for(node.op())) {
      if (rule->takes_region) continue;
      Outcome outcome = apply_rule(*rule, node, context_);
      auto* patch = std::get_if<Patch>(&outcome);
      if (patch && patch->removed.size() == 1 && (!best || rank(*patch) < rank(*best)))
        best = std::move(*patch);
    }
    return best;
  }

  std::optional<Refusal> find_flaw(std::span<const Node* const> nodes) const {
    for (const Node* node : nodes) {
      if (std::optional<std::string> fault = find_schema_fault(*node, context_.shapes)) {
        return decline(kOpsetCode, "its replacement needs {}, but at opset {} {}", node->op().name,
                       node->graph().opset(), *fault);
      }
      if (is_quantized_ && leaves_quantization(*node)) {
        return decline(
            "quantized",
            "it runs quantized, and the values inside its replacement would have no scale. Rewrite the "
            "model before quantizing it");
      }
    }
    return std::nullopt;
  }

  /// Whether the node reads a new float constant, or hands floats straight to another node of the
  /// replacement.
  bool leaves_quantization(const Node& node) const {
    if (is_qdq(&node) || judge_.workload().kind_of(node) != Workload::Kind::kData) return false;
    const auto is_float_constant = [&](const Value* input) {
      const TensorPtr constant = input && &input->graph() == &node.graph() ? constant_of(input) : nullptr;
      return constant && is_floating(constant->type);
    };
    if (!node.is("Clip") && std::ranges::any_of(node.inputs(), is_float_constant)) return true;
    const auto is_float_reader = [](const Use& use) { return use.node && !is_quantize(use.node); };
    return std::ranges::any_of(node.outputs(), [&](const Value* output) {
      return output && std::ranges::any_of(output->uses(), is_float_reader);
    });
  }

  TargetGuard& guard_;
  Judge& judge_;
  RuleSet& rules_;
  Context& context_;
  Rejections before_;
  bool is_quantized_;
  Draft draft_;
  Fidelity fidelity_;
  std::set<std::string> further_rules_;
  std::string unproven_rule_;
};

Outcome TargetGuard::lower(const Node& node, RuleSet& rules, Context& context) {
  const std::optional<Objection> rejection = judge_.rejection_of(node);
  if (!rejection || rejection->code == "dynamic-input") return kNotACandidate;  // Only pins cure that.
  // A runtime makes one kernel of a whole idiom, if it has such kernels. A node that fails has no such way
  // out.
  const bool may_fuse =
      rejection->severity != Severity::kFails &&
      (supports(judge_.profile(), "Gelu") || supports(judge_.profile(), "LayerNormalization"));
  const std::optional<Refusal> idiom = may_fuse ? find_broken_idiom(node, context.idioms) : std::nullopt;
  std::optional<Patch> best;
  std::optional<Refusal> first_refusal;
  const auto rank = [](const Patch& patch) {
    return std::pair(precedence_of(patch), std::ssize(patch.nodes) - std::ssize(nodes_gone_with(patch)));
  };
  for (const Rule* rule : rules.rules_for(node.op())) {
    Outcome outcome = apply_rule(*rule, node, context);
    if (idiom && !rule->takes_region && rule->fidelity < Fidelity::kUnproven &&
        std::holds_alternative<Patch>(outcome))
      outcome = *idiom;
    if (const auto* first = std::get_if<Patch>(&outcome))
      outcome = Outcome(Lowering(*this, rules, context, *first).run());
    if (auto* patch = std::get_if<Patch>(&outcome); patch && (!best || rank(*patch) < rank(*best)))
      best = std::move(*patch);
    if (auto* refusal = std::get_if<Refusal>(&outcome); refusal && is_more_useful(*refusal, first_refusal)) {
      first_refusal = std::move(*refusal);
      first_refusal->rule = rule->name;
    }
  }
  if (best) return *std::move(best);
  if (!first_refusal && node.is_one_of({"Scatter", "Upsample"}))
    return decline(kOpsetCode, "later opsets have another operator in its place");
  return first_refusal.value_or(
      decline("no-rule", "{} rejects it ({}), and no rule that is on can replace it{}", judge_.profile().name,
              rejection->cause, node.graph().function() ? ". Try --inline-functions" : ""));
}

}  // namespace onnx_rewrite
