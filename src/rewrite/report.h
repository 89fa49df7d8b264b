#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rewrite/pass.h"
#include "rewrite/sketch.h"

namespace onnx_rewrite {

/// What a pass did with a node, or why it did nothing.
struct Remark {
  std::string node;
  std::string op;
  std::string graph;  ///< The way to the node's graph. Empty for the main one.
  std::string code;   ///< Empty for a rewrite that was made.
  std::string detail;
  std::string rule;
};

Remark remark_on(const Node& node, Reason reason);

/// Such as `Loop_3/body/If_7/then_branch` or `local.Flip`. Empty for the main graph.
std::string graph_path(const Graph& graph);

struct PassReport {
  const Pass* pass = nullptr;
  std::vector<Remark> applied;
  std::optional<Example> example;        ///< The first patch.
  std::vector<Remark> declined;          ///< Candidates that are still in the result.
  std::vector<Remark> caveats;           ///< What a rewrite did not achieve.
  std::set<std::string> assumptions;     ///< The inputs whose declared ranges its rewrites rest on.
  Fidelity fidelity = Fidelity::kExact;  ///< That of the weakest rewrite that was made.
  bool leaves_constants = false;         ///< As some `Patch` does.
  double seconds = 0;

  /// The nodes that are still over the pass's limit. Those that stay for the target's sake count only if the
  /// user `asked_for` it.
  std::vector<Remark> unmet_limits(bool asked_for) const;

  /// Before the patch is applied.
  void record(const Patch& patch);

  /// Names the rule of the remarks that have none.
  void credit(std::string_view rule);

  /// Adds the rewrites of a later run, whose refusals replace these.
  void continue_with(const PassReport& later);
};

struct PipelineReport {
  std::vector<PassReport> passes;
  bool settled = true;  ///< False if passes still fired in the last round that is allowed.

  bool outgrew_limit = false;  ///< Only some of the folds that add to the model fitted. See `GrowthBudget`.
  /// Such as "35 BatchNormalization follow a Conv; -O folds them", in the order of their passes.
  std::vector<std::string> suggestions;

  /// What the passes inferred of the final graph, for whoever would infer it again. May be null.
  std::shared_ptr<ShapeAnalysis> shapes;

  AssumedRanges assumptions;  ///< The declared ranges that the result rests on.
  std::vector<std::string> narrowed_inputs;
  std::vector<std::string> narrowed_outputs;

  bool changed() const;

  /// Whether a pass with that trait made a rewrite.
  bool fired(const std::function<bool(const Pass&)>& trait) const;
  /// The weakest promise among the passes that fired.
  Fidelity fidelity() const;
};

}  // namespace onnx_rewrite
