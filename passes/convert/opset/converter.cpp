// The model moves one opset at a time, so a rule knows only two neighbouring forms of its operator, and the
// opset at which a node stops is the nearest that works.
#include "passes/convert/opset/converter.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "analysis/operators/schemas.h"
#include "fail.h"
#include "io/opset_import.h"
#include "ops/schema_fit.h"
#include "passes/convert/opset/history.h"
#include "passes/convert/opset/inference.h"
#include "passes/convert/opset/missing_operators.h"
#include "passes/convert/opset/options.h"
#include "rewrite/apply/applier.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/lowering/draft.h"

namespace onnx_rewrite::opset {
namespace {

struct Step {
  int64_t from;
  int64_t to;

  bool is_up() const { return to > from; }
  int64_t newer() const { return std::max(from, to); }
};

/// A node whose operator has a new version in the step.
struct Affected {
  const Node* node;
  std::optional<Change> change;
};

size_t count_to_last_given(const Operands& operands) {
  size_t count = operands.size();
  while (count > 0 && !operands[count - 1].existing && !operands[count - 1].fresh) --count;
  return count;
}

void drop_defaults(Conversion& to, Step step) {
  if (!to.node.subgraphs().empty()) return;  // A copy cannot own them.
  const std::string& op = to.node.op().name;
  for (const Attribute& attribute : to.node.attributes()) {
    if (to.copy().op == op && !has_attribute(op, step.to, attribute.name) &&
        is_default(attribute, op, step.from))
      to.drop(attribute.name);
  }
  if (step.is_up() && op != "BatchNormalization") return;  // Only that one ever lost operands.
  to.keep_inputs(count_to_last_given(to.copy().inputs));
  if (op != "Split") to.keep_outputs(count_to_last_given(to.copy().outputs));
}

/// ONNX Runtime has other code for the two versions, which may round elsewhere.
bool changes_kernel(const Node& node, Step step, ShapeAnalysis& shapes) {
  if ((node.is("AveragePool") && step.newer() == 19) || (node.is("LpPool") && step.newer() == 18))
    return true;
  return node.input(0) && shapes.element_type(*node.input(0)) == ElementType::kFloat16;
}

void require_room(const Patch& patch) {
  const Graph& graph = patch.subject->graph();
  for (const NewNode& node : patch.nodes) {
    const Operator* known = graph.model().find_operator(node.domain, node.op);
    if (known && known->function) refuse("it needs {}, and the model has a function of that name", node.op);
  }
  for (const NewValue& value : patch.values) {
    if (value.constant && !home_of_constant(graph, value.constant->type))
      refuse("it needs a Constant node, which at opset {} holds only floats", graph.opset());
  }
}

class Converter {
 public:
  Converter(Model& model, int64_t goal, const PassOptions& options, PassReport& report)
      : model_(model),
        goal_(goal),
        options_(options),
        report_(report),
        applier_(model),
        drafts_(model),
        shapes_(model),
        growth_(options.fold_limit),
        context_(options, shapes_, growth_) {}

  void run() {
    infer_everything(model_, shapes_);
    std::set<int64_t> opsets{goal_};
    for_each_graph(model_, [&](const Graph& graph) { opsets.insert(graph.opset()); });
    opsets.erase(0);
    for (int64_t opset = *opsets.begin(); opset < goal_; ++opset) take({opset, opset + 1});
    for (int64_t opset = *opsets.rbegin(); opset > goal_; --opset) take({opset, opset - 1});
    if (*opsets.rbegin() > goal_) state_scan_outputs(model_, shapes_);
    if (!report_.applied.empty() && has_nested_graphs(model_))
      rename_shadowing_values(model_, applier_.names());
  }

 private:
  /// Moves the graphs that are at `step.from`. A function may start from another opset than its model.
  void take(Step step) {
    step_ = step;
    changes_.clear();
    try {
      if (!step.is_up()) lower_missing_operators();
      const std::vector<Affected> affected = affected_nodes();
      move_imports();
      for (const auto& [node, change] : affected) {
        if (!node->is_removed() && !node->graph().is_removed()) convert(*node, change);
      }
    } catch (const Unconvertible& cause) {
      give_up(cause.what());
    }
  }

  void move_imports() {
    if (model_.graph().opset() == step_.from) set_opset(model_, nullptr, step_.to);
    for (const Function& function : model_.functions()) {
      if (function.body->opset() == step_.from) set_opset(model_, &function, step_.to);
    }
    for_each_graph(model_, [&](const Graph& graph) { model_.edit(graph).review_versions(); });
  }

  void add_if_affected(const Node& node, std::vector<Affected>& affected) {
    const Operator& op = node.op();
    const auto [entry, is_new] = changes_.try_emplace(&op);
    if (is_new && op.domain.empty() && operator_version("", op.name, step_.newer()) == step_.newer())
      entry->second = Affected{.change = find_change(op.name, step_.newer())};
    if (entry->second) affected.push_back({&node, entry->second->change});
  }

  std::vector<Affected> affected_nodes() {
    std::vector<Affected> affected;
    for_each_graph(model_, [&](const Graph& graph) {
      if (graph.opset() != step_.from) return;
      for (const Node& node : graph.nodes()) add_if_affected(node, affected);
    });
    return affected;
  }

  /// The replacements are written for the newer opset, and then take the step like any other node.
  void lower_missing_operators() {
    std::vector<Affected> pending = affected_nodes();
    for (size_t i = 0; i < pending.size(); ++i) {
      const auto [node, change] = pending[i];
      if (node->is_removed() || !node->op().is_standard() || (change && change->down)) continue;
      if (!needs_lowering(*node, shapes_)) continue;
      current_ = node;
      for (const Node* added : apply(lower_operator(*node, context_, drafts_)))
        add_if_affected(*added, pending);
    }
  }

  void convert(const Node& node, const std::optional<Change>& change) {
    current_ = &node;
    if (!node.op().is_standard() && operator_version("", node.op().name, step_.newer() - 1)) return;
    if (!node.op().is_standard() || !change) refuse_unlisted(node);
    if (changes_kernel(node, step_, shapes_))
      report_.fidelity = std::max(report_.fidelity, Fidelity::kRounding);
    Conversion to(node, knowledge_);
    if (!step_.is_up()) require_older_modes(to, step_.from);
    Convert* const rule = step_.is_up() ? change->up : change->down;
    if (rule) rule(to);
    drop_defaults(to, step_);
    std::optional<Patch> patch = to.finish(fmt::format("got the form of opset {}", step_.to));
    if (!patch) {
      require_fit(node);
      return;
    }
    patch->rule = rule ? change->rule : kDropDefaults;
    patch->fidelity = fidelity_of(patch->rule);
    apply(*patch);
  }

  [[noreturn]] void refuse_unlisted(const Node& node) const {
    if (!operator_version("", node.op().name, step_.newer() - 1))
      refuse("it is not ONNX's own, and opset {} has an operator of that name", step_.newer());
    refuse("the operator changed in opset {}, and no rule makes up for that", step_.newer());
  }

  std::vector<const Node*> apply(const Patch& patch) {
    if (options_.skipped_rules.contains(patch.rule))
      refuse("it needs the rule {}, which is skipped", patch.rule);
    require_room(patch);
    report_.record(patch);
    std::vector<const Node*> added = applier_.apply(patch);
    std::erase_if(added, [](const Node* node) { return node->is_removed(); });
    for (const Node* node : added) require_fit(*node);  // That also infers its values, while its opset lasts.
    return added;
  }

  void require_fit(const Node& node) {
    if (const std::optional<std::string> misfit = find_misfit(node, shapes_))
      refuse("at opset {}, {} {}", node.graph().opset(), node.op().name, *misfit);
  }

  [[noreturn]] void give_up(std::string_view cause) const {
    const Remark where = remark_on(*current_, {});
    const std::string way_out = step_.from < kOldestOpset
                                    ? "Export it again for a later opset"
                                    : fmt::format("The nearest opset that works is {}", step_.from);
    fail(ErrorKind::kUnreadableInput, "{} '{}'{}{} cannot go to opset {}: {}. {}{}", where.op, where.node,
         where.graph.empty() ? "" : " in ", where.graph, goal_, cause, way_out,
         current_->graph().function() ? ", and --inline-functions may get further" : "");
  }

  Model& model_;
  int64_t goal_;
  const PassOptions& options_;
  PassReport& report_;
  Applier applier_;
  DraftSpace drafts_;
  ShapeAnalysis shapes_;
  GrowthBudget growth_;
  Context context_;
  Knowledge knowledge_{shapes_};
  Step step_{};
  const Node* current_ = nullptr;
  absl::flat_hash_map<const Operator*, std::optional<Affected>> changes_;  // In this step, without nodes.
};

}  // namespace

void convert_nodes(Model& model, int64_t goal, const PassOptions& options, PassReport& report) {
  Converter(model, goal, options, report).run();
}

}  // namespace onnx_rewrite::opset
