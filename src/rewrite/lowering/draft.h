// A patch as real nodes, in a graph that stands aside. There they are inferred, judged and rewritten like any
// others.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/model.h"
#include "rewrite/patch.h"

namespace onnx_rewrite {

/// Where drafts are made. It has to live as long as any analysis that has seen one.
class DraftSpace {
 public:
  explicit DraftSpace(Model& model) : model_(model) {}

  Model& model() { return model_; }

  /// An empty graph with the opsets of that one.
  Graph& graph_like(const Graph& graph);

 private:
  Model& model_;
  std::map<const Function*, Graph> graphs_;
};

/// While it lives, its nodes are among the readers of the model's values. One lives at a time.
class Draft {
 public:
  Draft(DraftSpace& space, ShapeAnalysis& shapes, const Patch& patch);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  std::vector<const Node*> nodes() const;

  /// Applies a patch whose subject is one of its nodes, and which removes no other. Returns the new nodes.
  std::vector<const Node*> refine(const Patch& patch);

  /// The first patch, with the nodes as they now are. The last takes the subject's name.
  Patch to_patch() const;

 private:
  std::vector<const Node*> add(const Patch& patch, const Node* successor, const Node* place);
  const Value* drafted(const Value* value) const;
  const Node& add_node(const NewNode& node, ValueList inputs, ValueList outputs, const Node* successor);
  void remove_unread();

  const Patch& patch_;
  Model& model_;
  Graph& graph_;
  absl::flat_hash_map<const Value*, const Value*> stand_ins_;  // For the outputs of the removed nodes.
  absl::flat_hash_map<const Value*, std::optional<StatedType>> stated_types_;
  absl::flat_hash_map<const Node*, const Node*> places_;  // As in `NewNode::place`.
};

}  // namespace onnx_rewrite
