#include "job/load_risk.h"

#include <algorithm>
#include <functional>

#include "analysis/branches.h"
#include "analysis/constants.h"

namespace onnx_rewrite {
namespace {

constexpr uint64_t kMostBytesToTry = uint64_t{64} << 20;

bool has_node(const Model& model, const std::function<bool(const Node&)>& test) {
  bool found = false;
  for_each_graph(model,
                 [&](const Graph& graph) { found = found || std::ranges::any_of(graph.nodes(), test); });
  return found;
}

/// The optimizer fuses two reshapes that end in a static shape, and throws if the first has a computed one.
bool is_fused_wrongly(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is("Reshape") || !node.output(0) || node.output(0)->uses().size() != 1) return false;
  const Node* next = node.output(0)->uses().front().node;
  if (!next || !next->is_one_of({"Reshape", "Squeeze", "Unsqueeze"}) || !next->output(0)) return false;
  if (constant_of(node.input(1))) return false;
  const std::optional<Shape>& shape = shapes.of(*next->output(0)).shape;
  return shape && numbers_of(*shape);
}

bool is_foreign_in_function(const Node& node) { return node.graph().function() && node.op().is_foreign(); }

}  // namespace

LoadRisk assess_load_risk(const LoadedModel& rewritten, const RewriteReport& report) {
  const Model& model = *rewritten.model;
  const PipelineReport& pipeline = report.pipeline;
  const bool has_subgraphs = has_nested_graphs(model);
  const bool is_reworked = pipeline.fired(is_opt_in);
  LoadRisk risk{.stated_sizes = !report.pinned.empty() || pipeline.fired(&Pass::states_shapes),
                .can_try = rewritten.files.total_size() <= kMostBytesToTry};
  const bool is_known_better = risk.stated_sizes || pipeline.fired(&Pass::reveals_shapes);
  risk.exposed_branches = is_known_better && has_subgraphs;
  risk.untyped_calls = is_reworked && !model.functions().empty() && has_node(model, is_foreign_in_function);
  const bool may_trip_over_branch = has_subgraphs && (is_reworked || risk.stated_sizes);
  // The optimizer minds how a branch's weights are stored, and small ones leave their data file.
  const bool has_moved_weights = has_subgraphs && !rewritten.files.data.empty();
  if (!risk.can_try || !(may_trip_over_branch || has_moved_weights || is_known_better)) return risk;

  ShapeAnalysis shapes(model);
  risk.fixed_branch =
      has_node(model, [&](const Node& node) { return taken_branch(node, shapes) != nullptr; });
  risk.optimizer = may_trip_over_branch || has_moved_weights ||
                   has_node(model, [&](const Node& node) { return is_fused_wrongly(node, shapes); });
  return risk;
}

}  // namespace onnx_rewrite
