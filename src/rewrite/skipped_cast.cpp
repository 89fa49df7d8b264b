#include "rewrite/skipped_cast.h"

#include <algorithm>

#include "analysis/conversions.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

bool comes_from_lossy_cast(const Value* value, ShapeAnalysis& shapes) {
  const Node* cast = value ? value->producer() : nullptr;
  if (!cast || !cast->is("Cast") || !cast->input(0)) return false;
  const ElementType source = shapes.element_type(*cast->input(0));
  const ElementType result = shapes.element_type(*value);
  if (result == ElementType::kBool) return false;
  return !is_plain_number(source) || !is_plain_number(result) || !holds_all_of(result, source);
}

bool casts_to_bool(const Node* node, ShapeAnalysis& shapes) {
  return node && node->is_one_of({"Cast", "CastLike"}) && node->output(0) &&
         shapes.element_type(*node->output(0)) == ElementType::kBool;
}

/// The runtime looks at one graph at a time, so the two were safe while the subgraph parted them.
bool meet_when_unwrapped(const Graph& subgraph, ShapeAnalysis& shapes) {
  return std::ranges::any_of(subgraph.nodes(), [&](const Node& node) {
    return casts_to_bool(&node, shapes) && comes_from_lossy_cast(node.input(0), shapes) &&
           &node.input(0)->graph() == subgraph.parent();
  });
}

}  // namespace

std::optional<Refusal> find_skipped_cast(const Patch& patch, ShapeAnalysis& shapes) {
  const auto brings_readers_together = [&](const Redirect& redirect) {
    return comes_from_lossy_cast(redirect.to, shapes) && !comes_from_lossy_cast(redirect.from, shapes) &&
           std::ranges::any_of(redirect.from->uses(),
                               [&](const Use& use) { return casts_to_bool(use.node, shapes); });
  };
  const auto moves_up_to_it = [&](const NewNode& node) {
    return node.op == "Cast" && node.heir_of == patch.subject && casts_to_bool(patch.subject, shapes) &&
           node.inputs.front().existing != patch.subject->input(0) &&
           comes_from_lossy_cast(node.inputs.front().existing, shapes);
  };
  const bool meet = std::ranges::any_of(patch.redirects, brings_readers_together) ||
                    std::ranges::any_of(patch.nodes, moves_up_to_it) ||
                    (patch.unwrapped && meet_when_unwrapped(*patch.unwrapped, shapes));
  if (!meet) return std::nullopt;
  return decline("runtime-optimizer",
                 "ONNX Runtime would skip a Cast that loses something, right before a Cast to bool");
}

}  // namespace onnx_rewrite
