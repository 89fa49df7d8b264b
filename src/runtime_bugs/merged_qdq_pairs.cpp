// Versions: 1.24 to 1.32.
// Seen: the optimizer replaces two Q/DQ pairs in a row with one of a new scale, which rounds otherwise.
// It does so only in the main graph, into which it first unwraps each If whose condition is known.
// Done: pairs already in the input are left alone. If an edit exposes new ones, a Max of one input goes
// between all of them. So it does in a branch that is known to be taken, since any edit may show that to the
// runtime. Where none can, the rewrite is declined.
#include <algorithm>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "analysis/shapes/branches.h"
#include "analysis/walk.h"
#include "rewrite/apply/applier.h"
#include "runtime_bugs/barriers.h"
#include "runtime_bugs/bugs.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

bool is_unwrapped(const Graph& graph, ShapeAnalysis& shapes) {
  return !graph.owner() ||
         (taken_branch(*graph.owner(), shapes) == &graph && is_unwrapped(*graph.parent(), shapes));
}

/// The QuantizeLinear of the second pair, if `node` starts the first.
const Node* merged_quantizer(const Node& node, ShapeAnalysis& shapes) {
  const auto has_one_scale = [](const Node* end) {
    return constant_number(end->input(1)) && constant_of(end->input(2));
  };
  if (!is_quantize(&node) || !has_one_scale(&node)) return nullptr;
  const Node* middle = sole_reader(node, shapes);
  const Node* second = is_dequantize(middle) ? sole_reader(*middle, shapes) : nullptr;
  const bool is_merged = is_quantize(second) && has_one_scale(second) && !quantize_alike(node, *second) &&
                         storage_type(node, shapes) == storage_type(*second, shapes) &&
                         std::ranges::all_of(second->output(0)->uses(), is_dequantize, &Use::node);
  return is_merged && is_unwrapped(second->graph(), shapes) ? second : nullptr;
}

}  // namespace

bool starts_merged_qdq_pairs(const Node& node, ShapeAnalysis& shapes) {
  return merged_quantizer(node, shapes) != nullptr;
}

bool separate_qdq_pairs(Model& model, const Profile* target, bool in_branches_only) {
  ShapeAnalysis shapes(model);
  std::vector<const Node*> quantizers;
  for_each_node(model, [&](const Node& node) {
    const Node* second = merged_quantizer(node, shapes);
    if (second && (!in_branches_only || second->graph().owner())) quantizers.push_back(second);
  });
  Barriers barriers(model, target);
  Applier applier(model);
  bool changed = false;
  for (const Node* quantizer : quantizers) {
    const std::optional<Patch> patch = barriers.before(*quantizer, "Max");
    if (patch) applier.apply(*patch);
    changed |= patch.has_value();
  }
  return changed;
}

}  // namespace onnx_rewrite::runtime_bugs
