#include "job/replay/graph_windows.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "io/proto/skeleton.h"
#include "ir/order.h"
#include "job/replay/neighbourhoods.h"
#include "job/replay/without_weights.h"

namespace onnx_rewrite {
namespace {

/// The node of the main graph that is this one, or holds it in a subgraph.
const Node* outermost(const Node* node) {
  while (node && node->graph().owner()) node = node->graph().owner();
  return node;
}

class WindowCutter {
 public:
  WindowCutter(std::span<const Node* const> nodes, ShapeAnalysis& shapes)
      : nodes_(nodes), members_(nodes.begin(), nodes.end()), shapes_(shapes) {}

  /// Nothing if a type is missing.
  std::optional<GraphPart> cut() && {
    for (const Node* node : nodes_) {
      const auto bring = [&](const Value* value) { return bring_in(value); };
      if (!std::ranges::all_of(node->inputs(), bring) || !std::ranges::all_of(captured_values(*node), bring))
        return std::nullopt;
      part_.nodes.push_back(node);
      for (const Value* output : node->outputs()) {
        if (output && is_read_outside(*output)) part_.outputs.push_back({.value = output});
      }
    }
    return std::move(part_);
  }

 private:
  bool is_read_outside(const Value& value) const {
    return std::ranges::any_of(value.uses(),
                               [&](const Use& use) { return !members_.contains(outermost(use.node)); });
  }

  bool bring_in(const Value* value) {
    if (!value || members_.contains(value->producer()) || !brought_.insert(value).second) return true;
    if (value->is_graph_input()) part_.inputs.push_back(*value->declaration());
    if (value->is_stored()) part_.initializers.push_back(value);
    if (!value->producer()) return true;
    if (value->producer()->is("Constant")) {
      part_.nodes.push_back(value->producer());
      return true;
    }
    part_.inputs.push_back({.value = value, .type = static_type_of(shapes_.of(*value))});
    return shapes_.element_type(*value) != ElementType::kUndefined;
  }

  std::span<const Node* const> nodes_;
  absl::flat_hash_set<const Node*> members_;
  absl::flat_hash_set<const Value*> brought_;
  ShapeAnalysis& shapes_;
  GraphPart part_;
};

EncodedModel encode_window(const Model& model, const GraphPart& part) {
  Skeleton skeleton = export_skeleton(model, part);
  return without_weights({.skeleton = bytes_in_memory(skeleton.proto->SerializeAsString()),
                          .detached = std::move(skeleton.detached)});
}

}  // namespace

Windows cut_windows(const Model& model, ShapeAnalysis& shapes) {
  constexpr size_t kOverlap = 200;     // So that neighbours meet in some window.
  constexpr size_t kMostWindows = 10;  // Exporters repeat their layers, so few graphs have more.
  const std::vector<size_t> neighbourhoods = hash_neighbourhoods(model.graph(), shapes);
  std::vector<const Node*> nodes;
  for (const Node& node : model.graph().nodes()) nodes.push_back(&node);
  absl::flat_hash_set<size_t> seen;
  Windows windows;
  for (size_t begin = 0; begin + kOverlap < nodes.size(); begin += kWindowNodes - kOverlap) {
    const size_t length = std::min(kWindowNodes, nodes.size() - begin);
    const auto own = std::span(neighbourhoods).subspan(begin, length).subspan(begin == 0 ? 0 : kOverlap);
    if (std::ranges::all_of(own, [&](size_t hash) { return seen.contains(hash); })) continue;
    windows.is_cut_short = windows.models.size() == kMostWindows;
    if (windows.is_cut_short) break;
    const std::optional<GraphPart> part = WindowCutter(std::span(nodes).subspan(begin, length), shapes).cut();
    if (!part) continue;
    seen.insert(own.begin(), own.end());
    windows.models.push_back(encode_window(model, *part));
  }
  return windows;
}

}  // namespace onnx_rewrite
