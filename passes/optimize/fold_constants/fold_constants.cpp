// What does not depend on the inputs' values is computed ahead.
//
//   t = Transpose(w)                     =>   initializer t
//   Reshape(x, Concat(Shape(x)[0], 12))  =>   Reshape(x, [-1, 12])
//   If(true) { a } else { b }            =>   a
//
// Sizes come from the shape analysis, and everything else from ONNX Runtime.
#include <algorithm>
#include <unordered_set>

#include "analysis/constants/constants.h"
#include "analysis/shapes/branches.h"
#include "options/values.h"
#include "passes/optimize/fold_constants/eligibility.h"
#include "passes/optimize/fold_constants/forced_conditions.h"
#include "passes/optimize/fold_constants/plan.h"
#include "passes/optimize/fold_constants/shortcuts.h"
#include "passes/optimize/fold_constants/targets.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/apply/redirect.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {
namespace fold {
namespace {

Patch replace_with_branch(const Node& node, const Graph& branch) {
  Builder builder(node);
  builder.unwrap(branch);
  builder.replace_weights();
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) builder.redirect(*node.output(i), *branch.outputs()[i].value);
  }
  return builder.finish("was replaced by the only branch that can run");
}

Outcome forward_constant(const Node& identity, Context& /*context*/) {
  if (!constant_of(identity.input(0)) || !is_read(identity.output(0)) ||
      has_fixed_reader(*identity.output(0)))
    return kNotACandidate;
  return bypass(identity, *identity.input(0), "its readers can read the constant");
}

class Sweep {
 public:
  explicit Sweep(Context& context) : context_(context), shapes_(context.shapes), plan_(context) {}

  Outcome take_branch(const Node& node) {
    const Graph* branch = taken_branch(node, shapes_);
    if (!branch) branch = forced_.forced_branch(node, shapes_);
    return branch ? Outcome(replace_with_branch(node, *branch)) : kNotACandidate;
  }

  Outcome fold_sizes(const Node& node) {
    if (!computes_something(node)) return kNotACandidate;
    const bool is_constant = has_constant_inputs(node);
    return is_constant || may_compute_sizes(node) ? fold_sizes(node, is_constant) : kNotACandidate;
  }

  Outcome evaluate(const Node& node) {
    if (!computes_something(node)) return kNotACandidate;
    if (has_constant_inputs(node)) plan_.cover(node);
    if (const OrRefusal<Results>* planned = plan_.outcome_of(node))
      return *planned ? replace(node, **planned) : planned->refusal();
    std::optional<Refusal> refusal = has_computed_target(node) ? std::nullopt : overridable_input(node);
    return refusal ? Outcome(*std::move(refusal)) : kNotACandidate;
  }

  Outcome fold_target(const Node& node) {
    return has_computed_target(node) && computes_something(node) ? Outcome(fix_target(node, shapes_))
                                                                 : kNotACandidate;
  }

 private:
  /// Spares the other nodes the shape analysis.
  bool may_compute_sizes(const Node& node) const {
    return node.is_one_of({"Shape", "Size"}) || std::ranges::any_of(node.inputs(), [&](const Value* input) {
             const Node* producer = input ? input->producer() : nullptr;
             return producer && (sizes_.contains(input) || producer->op().function || producer->is("If"));
           });
  }

  static bool has_computed_target(const Node& node) {
    return node.is_one_of({"Reshape", "Expand"}) && node.input(0) && node.input(1) &&
           !constant_of(node.input(1));
  }

  static bool computes_something(const Node& node) {
    if (node.is("Constant") || (node.is("Identity") && constant_of(node.input(0)))) return false;
    return std::ranges::any_of(node.outputs(), is_read);
  }

  Outcome fold_sizes(const Node& node, bool is_constant) {
    if (reason_to_keep(node)) return kNotACandidate;
    Results results;
    for (const Value* output : node.outputs()) {
      if (output && shapes_.of(*output).contents) sizes_.insert(output);
      results.push_back(is_read(output) ? small_constant(*output) : nullptr);
    }
    if (node.is("Identity")) return kNotACandidate;
    const auto is_found = [](const TensorPtr& result) { return result != nullptr; };
    if (std::ranges::count_if(results, is_found) == std::ranges::count_if(node.outputs(), is_read))
      return replace(node, results);
    return is_constant || node.outputs().size() != 1 ? Outcome() : shorten(node);
  }

  TensorPtr small_constant(const Value& value) {
    const Facts& facts = shapes_.of(value);
    TensorPtr tensor = tensor_of_contents(facts);
    const bool is_small = tensor && tensor->byte_size() <= context_.growth.negligible_bytes();
    return is_small && can_hold(value.graph(), facts.type) ? tensor : nullptr;
  }

  Outcome shorten(const Node& node) {
    const std::optional<std::vector<Dim>>& contents = shapes_.of(*node.output(0)).contents;
    if (!contents || !std::ranges::all_of(*contents, &Dim::is_known) || numbers_of(*contents))
      return kNotACandidate;
    if (!index_) index_.emplace(node.graph().model(), shapes_);
    std::optional<Patch> patch = find_shortcut(node, *index_, context_);
    if (!patch || patch->redirects.empty()) index_->add(node);
    return patch ? Outcome(*std::move(patch)) : kNotACandidate;
  }

  Outcome replace(const Node& node, const Results& results) {
    Builder builder(node);
    builder.replace_weights();
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i] || !is_read(node.output(i))) continue;
      shapes_.learn(*node.output(i), results[i]);
      builder.make_constant(*node.output(i), results[i]);
    }
    return builder.finish("became a constant");
  }

  Context& context_;
  ShapeAnalysis& shapes_;
  Plan plan_;
  ForcedConditions forced_;
  std::unordered_set<const Value*> sizes_;  // The values so far whose contents the analysis follows.
  std::optional<SizeIndex> index_;
};

}  // namespace
}  // namespace fold

Pass fold_constants_pass() {
  using fold::Sweep;
  // Each may change the last bits, since a runtime sums in another order once an operand is constant.
  const auto rule = [](const char* name, const char* summary, Outcome (Sweep::*step)(const Node&),
                       std::vector<std::string> operators = {}) {
    const auto rewrite = [step](const Node& node, Context& context) {
      return (context.memory<Sweep>(context).*step)(node);
    };
    return Rule{name, summary, rewrite, std::move(operators), Fidelity::kRounding};
  };
  return {
      .name = "fold-constants",
      .summary = "Compute ahead what does not depend on the inputs' values",
      .fidelity = Fidelity::kRounding,
      .enabled_by = EnabledBy::kOptimize,
      .rules = {rule("take-branch", "Replace an If with the only branch that can run", &Sweep::take_branch,
                     {"If"}),
                {"forward-constant",
                 "Drop an Identity of a constant",
                 fold::forward_constant,
                 {"Identity"},
                 Fidelity::kRounding},
                rule("fold-sizes", "Compute or shorten arithmetic on sizes", &Sweep::fold_sizes),
                rule("evaluate-constant", "Compute a node whose inputs are constant", &Sweep::evaluate),
                rule("constant-shape", "Give a Reshape or an Expand a constant shape", &Sweep::fold_target,
                     {"Expand", "Reshape"})},
      .reveals_shapes = true,
      .options = {
          {{"fold-limit", "BYTES", "The most that all folds together may add to the model (default 1MiB)"},
           [](PassOptions& options, const std::string& text) { options.fold_limit = parse_size(text); }}}};
}

}  // namespace onnx_rewrite
