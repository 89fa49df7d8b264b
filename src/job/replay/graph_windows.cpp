#include "job/replay/graph_windows.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include "io/proto/skeleton.h"
#include "io/proto/wire.h"
#include "ir/order.h"
#include "job/replay/neighbourhoods.h"
#include "job/replay/without_weights.h"

namespace onnx_rewrite {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

/// The node of the main graph that is this one, or holds it in a subgraph.
const Node* outermost(const Node* node) {
  while (node && node->graph().owner()) node = node->graph().owner();
  return node;
}

/// The nodes and their ancestors, nearest first, so that what meets in the data flow meets in the window.
NodeSet with_ancestors(std::span<const Node* const> own) {
  std::vector<const Node*> nodes(own.begin(), own.end());
  NodeSet members(own.begin(), own.end());
  const auto add_producer = [&](const Value* value) {
    const Node* producer = value ? value->producer() : nullptr;
    const bool has_room = nodes.size() < own.size() + kWindowNodes;
    if (producer && (has_room || producer->is("Constant")) && members.insert(producer).second)
      nodes.push_back(producer);
  };
  size_t next = 0;
  for (int step = 0; step < kNeighbourhoodDepth; ++step) {
    for (const size_t end = nodes.size(); next < end; ++next) {
      std::ranges::for_each(nodes[next]->inputs(), add_producer);
      std::ranges::for_each(captured_values(*nodes[next]), add_producer);
    }
  }
  return members;
}

class WindowCutter {
 public:
  /// `in_order` has all the members.
  WindowCutter(NodeSet members, std::span<const Node* const> in_order, ShapeAnalysis& shapes)
      : members_(std::move(members)), shapes_(shapes) {
    std::ranges::copy_if(in_order, std::back_inserter(part_.nodes),
                         [&](const Node* node) { return members_.contains(node); });
  }

  /// Nothing if a type is missing.
  std::optional<GraphPart> cut() && {
    const auto bring = [&](const Value* value) { return bring_in(value); };
    for (const Node* node : part_.nodes) {
      if (!std::ranges::all_of(node->inputs(), bring) || !std::ranges::all_of(captured_values(*node), bring))
        return std::nullopt;
      for (const Value* output : node->outputs()) {
        if (output) declare(*output);
      }
    }
    return std::move(part_);
  }

 private:
  void declare(const Value& output) {
    const auto is_outside = [&](const Use& use) { return !members_.contains(outermost(use.node)); };
    const Declaration* stated = output.declaration();
    if (std::ranges::any_of(output.uses(), is_outside)) {
      part_.outputs.push_back(stated ? *stated : Declaration{.value = &output});
    } else if (stated) {
      part_.value_info.push_back(*stated);
    }
  }

  bool bring_in(const Value* value) {
    if (!value || members_.contains(value->producer()) || !brought_.insert(value).second) return true;
    if (value->is_graph_input()) part_.inputs.push_back(*value->declaration());
    if (value->is_stored()) part_.initializers.push_back(value);
    if (!value->producer()) return true;
    const Facts& facts = shapes_.of(*value);
    if (facts.container_type.empty()) {
      part_.inputs.push_back({.value = value, .type = static_type_of(facts)});
      return facts.type != ElementType::kUndefined;
    }
    const std::string header =
        delimited_header(onnx::ValueInfoProto::kTypeFieldNumber, facts.container_type.size());
    part_.inputs.push_back({.value = value, .encoded = header + facts.container_type});
    return true;
  }

  NodeSet members_;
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
  constexpr size_t kMostWindows = 10;  // Exporters repeat their layers, so few graphs have more.
  const std::vector<size_t> neighbourhoods = hash_neighbourhoods(model.graph(), shapes);
  std::vector<const Node*> nodes;
  for (const Node& node : model.graph().nodes()) nodes.push_back(&node);
  absl::flat_hash_set<size_t> seen;
  Windows windows;
  size_t cuts = 0;
  for (size_t begin = 0; begin < nodes.size(); begin += kWindowNodes) {
    const size_t length = std::min(kWindowNodes, nodes.size() - begin);
    const auto own = std::span(neighbourhoods).subspan(begin, length);
    if (std::ranges::all_of(own, [&](size_t hash) { return seen.contains(hash); })) continue;
    windows.is_incomplete |= ++cuts > kMostWindows;
    if (cuts > kMostWindows) break;
    const auto so_far = std::span(nodes).first(begin + length);
    const std::optional<GraphPart> part =
        WindowCutter(with_ancestors(so_far.last(length)), so_far, shapes).cut();
    windows.is_incomplete |= !part;
    if (!part) continue;
    seen.insert(own.begin(), own.end());
    windows.models.push_back(encode_window(model, *part));
  }
  return windows;
}

}  // namespace onnx_rewrite
