#include "job/load_risk.h"

#include <algorithm>
#include <functional>

#include "analysis/constants.h"
#include "analysis/shapes/branches.h"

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

bool spreads_to_huge_tensor(const Node& node, ShapeAnalysis& shapes) {
  if (!node.is_one_of({"ConstantOfShape", "Expand", "Range", "Tile"}) || !node.output(0)) return false;
  const std::optional<Shape>& shape = shapes.of(*node.output(0)).shape;
  const std::optional<Dims> dims = shape ? numbers_of(*shape) : std::nullopt;
  return dims && raw_size(shapes.element_type(*node.output(0)), *dims).value_or(0) > kMostBytesToTry;
}

}  // namespace

LoadRisk assess_load_risk(const LoadedModel& rewritten, const RewriteRequest& request,
                          const RewriteReport& report) {
  if (request.check == CheckDepth::kNone) return {};
  const Model& model = *rewritten.model;
  const PipelineReport& pipeline = report.pipeline;
  const bool has_subgraphs = has_nested_graphs(model);
  const bool is_reworked = pipeline.fired(is_opt_in);
  LoadRisk risk{.stated_sizes = !report.pinned.empty() || pipeline.fired(&Pass::states_shapes),
                .is_too_large = rewritten.files.total_size() > kMostBytesToTry};
  const bool is_known_better = risk.stated_sizes || pipeline.fired(&Pass::reveals_shapes);
  risk.exposed_branches = is_known_better && has_subgraphs;
  risk.untyped_calls = is_reworked && !model.functions().empty() && has_node(model, is_foreign_in_function);
  if (risk.is_too_large) return risk;

  ShapeAnalysis shapes(model);
  const auto has = [&](auto test) {
    return has_node(model, [&](const Node& node) { return test(node, shapes); });
  };
  // The optimizer also minds how a branch's weights are stored, and small ones leave their data file.
  const bool may_trip_over_branch =
      has_subgraphs && (is_reworked || risk.stated_sizes || !rewritten.files.data.empty());
  risk.wants_trial = request.verify || may_trip_over_branch || (is_known_better && has(is_fused_wrongly));
  if (!risk.wants_trial) return risk;
  risk.can_optimize = !has(spreads_to_huge_tensor);
  risk.foldable_branch =
      std::ranges::count(request.passes, "fold-constants", &Pass::name) == 0 && has(taken_branch);
  return risk;
}

}  // namespace onnx_rewrite
