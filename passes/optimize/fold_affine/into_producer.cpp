#include <ranges>
#include <utility>

#include "passes/optimize/fold_affine/rules.h"
#include "passes/optimize/folding/branches.h"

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
    const OrRefusal<Nodes> other_users = find_other_users(*step.data, *step.node);
    if (!other_users) return other_users.refusal();
    run.other_users.insert(run.other_users.end(), other_users->begin(), other_users->end());
  }
  const OrRefusal<Affine> affine = step.read_affine(channels, shapes);
  if (!affine) return affine.refusal();
  run.nodes.push_back(step.node);
  run.affine = run.affine.followed_by(*affine);
  return run;
}

/// A route, and the runs at its end in ascending length.
struct RunsBehindLayer {
  Route route;
  std::vector<Run> runs;
};

/// Such an Add is how a MatMul has a bias. Only what follows it is expected to go.
bool is_bias(const AffineStep& step, const Node& layer, ShapeAnalysis& shapes) {
  return step.node->is("Add") && !takes_bias(layer, shapes);
}

bool is_candidate(const AffineStep& first, ShapeAnalysis& shapes) {
  const Node* layer = layer_above(*first.data);
  return layer && (!is_bias(first, *layer, shapes) || step_after(*first.node));
}

OrRefusal<RunsBehindLayer> find_runs(const AffineStep& first, FoldSweep& sweep) {
  const OrRefusal<Route> route = sweep.routes.trace(*first.data, *first.node);
  if (!route) return route.refusal();
  const ChannelAxis& channels = route->channels.axis;
  const size_t shortest = is_bias(first, *route->layer.node, sweep.shapes) ? 2 : 1;
  const Run empty{.affine = Affine::identity(channels.count)};
  std::vector<Run> runs;
  for (auto step = std::optional(first); step && runs.size() < kMaxRunLength;
       step = step_after(*step->node)) {
    const OrRefusal<Run> longer = append(runs.empty() ? empty : runs.back(), *step, channels, sweep.shapes);
    if (!longer && runs.size() < shortest) return longer.refusal();
    if (!longer) break;
    runs.push_back(*longer);
  }
  return RunsBehindLayer{*route, std::move(runs)};
}

std::optional<RouteFold> longest_fold_from(const Node& reader, FoldSweep& sweep) {
  const std::optional<AffineStep> first = AffineStep::match(&reader);
  if (!first || !is_candidate(*first, sweep.shapes)) return std::nullopt;
  const OrRefusal<RunsBehindLayer> found = find_runs(*first, sweep);
  if (!found) return std::nullopt;
  for (const Run& run : std::views::reverse(found->runs)) {
    if (const OrRefusal<RouteFold> fold = check_fold({found->route, run, &reader}, sweep)) return *fold;
  }
  return std::nullopt;
}

}  // namespace

Outcome fold_into_producer(const AffineStep& first, FoldSweep& sweep) {
  if (!is_candidate(first, sweep.shapes)) return kNotACandidate;
  const OrRefusal<RunsBehindLayer> found = find_runs(first, sweep);
  if (!found) return found.refusal();
  return fold_longest(found->runs, [&](const Run& run) -> Outcome {
    const OrRefusal<RouteFold> fold = check_fold({found->route, run, first.node}, sweep);
    if (!fold) return fold.refusal();
    return fold_along(*fold, sweep, [&](const Node& reader) { return longest_fold_from(reader, sweep); });
  });
}

}  // namespace onnx_rewrite
