#include "passes/fold_affine/sides.h"
#include "rewrite/folding/route.h"

namespace onnx_rewrite {
namespace {

std::optional<AffineStep> step_after(const Node& node) {
  for (const Use& use : node.output(0)->uses()) {
    if (std::optional<AffineStep> step = AffineStep::match(use.node)) return step;
  }
  return std::nullopt;
}

OrRefusal<Run> append(Run run, const AffineStep& step, const ChannelAxis& channels, ShapeAnalysis& shapes) {
  if (!run.nodes.empty()) {
    const OrRefusal<Nodes> bystanders = find_bystanders(*step.data, *step.node);
    if (!bystanders) return bystanders.refusal();
    run.bystanders.insert(run.bystanders.end(), bystanders->begin(), bystanders->end());
  }
  const OrRefusal<Affine> affine = step.read_affine(channels, shapes);
  if (!affine) return affine.refusal();
  run.nodes.push_back(step.node);
  run.affine = run.affine.followed_by(*affine);
  return run;
}

}  // namespace

Outcome fold_into_producer(const AffineStep& first, ShapeAnalysis& shapes) {
  const Node* layer = layer_above(*first.data);
  if (!layer) return kNotACandidate;
  // Such an Add is how a MatMul has a bias. Only what follows it is expected to go.
  const bool is_bias = first.node->is("Add") && !takes_bias(*layer, shapes);
  if (is_bias && !step_after(*first.node)) return kNotACandidate;
  const OrRefusal<Route> route = trace_route(*first.data, *first.node, shapes);
  if (!route) return route.refusal();

  const ChannelAxis& channels = route->channels.axis;
  const Run empty{.affine = Affine::identity(channels.count)};
  std::vector<Run> runs;
  for (auto step = std::optional(first); step && runs.size() < kMaxRunLength;
       step = step_after(*step->node)) {
    const OrRefusal<Run> longer = append(runs.empty() ? empty : runs.back(), *step, channels, shapes);
    if (!longer && runs.size() <= (is_bias ? 1 : 0)) return longer.refusal();
    if (!longer) break;
    runs.push_back(*longer);
  }
  return fold_longest(runs, [&](const Run& run) { return fold_along(*route, run, *first.node, shapes); });
}

}  // namespace onnx_rewrite
