// Each call of a model-local function is replaced by the function's body, by ONNX's inliner.
//
// It goes one level at a time, callers first. So every call that the inliner meets is in the main graph,
// with its attributes resolved and its types known, and a function that has to stay holds up no other.
#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "analysis/walk.h"
#include "io/inliner.h"
#include "ir/model.h"
#include "passes/model/inline_functions/fit.h"
#include "rewrite/pass.h"
#include "rewrite/report.h"

namespace onnx_rewrite {
namespace {

constexpr size_t kMaxNodes = 5'000'000;

/// A function's identity, which outlasts the model that each step replaces.
using FunctionId = std::pair<std::string, std::string>;

FunctionId id_of(const Function& function) { return {function.op->qualified_name(), function.op->overload}; }

struct Usage {
  std::vector<const Node*> calls;  ///< Those outside any function.
  std::vector<const Function*> callers;
  size_t size = 0;
};

/// Null stands for the main graph.
using Usages = std::map<const Function*, Usage>;

Usages find_usages(const Model& model) {
  Usages usages;
  for_each_node(model, [&](const Node& node) {
    ++usages[node.graph().function()].size;
    if (!node.op().function) return;
    Usage& usage = usages[node.op().function];
    node.graph().function() ? usage.callers.push_back(node.graph().function()) : usage.calls.push_back(&node);
  });
  return usages;
}

std::vector<Declaration> types_around(const std::vector<const Node*>& calls, const Model& model) {
  ShapeAnalysis shapes(model);
  std::vector<Declaration> types;
  for (const Node* call : calls) {
    for (const ValueList values : {call->inputs(), call->outputs()}) {
      for (const Value* value : values) {
        if (!value || shapes.element_type(*value) == ElementType::kUndefined) continue;
        types.push_back({.value = value, .type = static_type_of(shapes.of(*value))});
      }
    }
  }
  return types;
}

class Inliner {
 public:
  Inliner(std::unique_ptr<Model>& model, PassReport& report) : model_(model), report_(report) {}

  void run() {
    for (bool is_done = false; !is_done;) {
      usages_ = find_usages(*model_);
      const size_t refusals_before = refusals_.size();
      const InlineStep step = plan_step();
      if (!step.inlined.empty()) take(step);
      is_done = step.inlined.empty() && refusals_.size() == refusals_before;
    }
    report_calls_left();
  }

 private:
  bool stays(const Function* function) const { return refusals_.contains(id_of(*function)); }

  bool has_work(const Function& function) {
    const Usage& usage = usages_[&function];
    return !stays(&function) && (!usage.calls.empty() || usage.callers.empty());
  }

  /// Calls that an inlined caller will bring into the main graph are better taken together with the rest.
  bool is_ready(const Function& function) {
    return has_work(function) &&
           std::ranges::none_of(usages_[&function].callers,
                                [&](const Function* caller) { return has_work(*caller); });
  }

  InlineStep plan_step() {
    InlineStep step{.opsets = model_->header().opsets};
    size_t nodes = usages_[nullptr].size;
    for (const Function& function : model_->functions()) {
      if (!is_ready(function)) continue;
      const Usage& usage = usages_[&function];
      const OrRefusal<Fit> fit =
          nodes + usage.calls.size() * usage.size > kMaxNodes
              ? decline("too-large", "the graph would have more than {} nodes", kMaxNodes)
              : check_fit(function, usage.calls, step.opsets);
      if (!fit) {
        refusals_[id_of(function)] = fit.refusal();
        continue;
      }
      // A conversion may fail, so it gets a step of its own.
      const bool converts = *fit == Fit::kAfterConversion && !usage.calls.empty();
      if (converts && !step.inlined.empty()) continue;
      add(function, step);
      nodes += usage.calls.size() * usage.size;
      if (!converts) continue;
      step.converts = true;
      step.call_types = types_around(usage.calls, *model_);
      break;
    }
    return step;
  }

  void add(const Function& function, InlineStep& step) {
    const Usage& usage = usages_[&function];
    step.inlined.insert(&function);
    if (usage.callers.empty()) step.dropped.insert(&function);
    if (!usage.calls.empty()) step.opsets.insert(function.opsets.begin(), function.opsets.end());
  }

  void take(const InlineStep& step) {
    try {
      std::unique_ptr<Model> inlined = inline_calls(*model_, step);
      report_inlined(step);
      model_ = std::move(inlined);
    } catch (const InlineError& error) {
      for (const Function* function : step.inlined) {
        refusals_[id_of(*function)] =
            step.converts
                ? decline("conversion-failed", "its function cannot be converted from opset {} to {}: {}",
                          function->body->opset(), model_->graph().opset(), error.what())
                : decline("malformed", "its function cannot be inlined: {}", error.what());
      }
    }
  }

  void report_inlined(const InlineStep& step) {
    for (const Function& function : model_->functions()) {
      if (!step.inlined.contains(&function)) continue;
      const Usage& usage = usages_[&function];
      const std::string conversion =
          step.converts ? fmt::format(", converted from opset {}", function.body->opset()) : "";
      for (const Node* call : usage.calls) {
        report_.applied.push_back(
            remark_on(*call, {.detail = "was replaced by its function's body" + conversion}));
      }
      if (usage.calls.empty()) {
        report_.applied.push_back({.node = function.op->qualified_name(),
                                   .op = "function",
                                   .detail = "was dropped, since nothing calls it"});
      }
    }
  }

  void report_calls_left() {
    for_each_node(*model_, [&](const Node& node) {
      if (!node.op().function) return;
      const Refusal fallback = node.graph().function()
                                   ? decline("in-kept-function", "it is in a function that stays")
                                   : decline("recursive", "its function calls itself");
      report_.declined.push_back(
          remark_on(node, stays(node.op().function) ? refusals_.at(id_of(*node.op().function)) : fallback));
    });
  }

  std::unique_ptr<Model>& model_;
  PassReport& report_;
  Usages usages_;
  std::map<FunctionId, Refusal> refusals_;
};

void inline_functions(std::unique_ptr<Model>& model, const PassOptions& /*options*/, PassReport& report) {
  if (!model->functions().empty()) Inliner(model, report).run();
}

}  // namespace

Pass inline_functions_pass() {
  return {.name = "inline-functions",
          .summary = "Replace calls of the model's own functions with their bodies",
          .phase = Phase::kPrepare,
          .rewrite_model = inline_functions};
}

}  // namespace onnx_rewrite
