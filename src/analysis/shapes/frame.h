#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/shapes/inference_memo.h"
#include "analysis/shapes/node_view.h"
#include "ir/model.h"
#include "ir/value_map.h"

namespace onnx_rewrite {

/// What all frames of one analysis share.
struct InferenceState {
  bool trusts_stated_shapes = false;                      ///< Of operators that we know nothing about.
  std::map<std::string, Dim, std::less<>> input_symbols;  ///< The first of each name.
  DimEqualities dim_equalities;
  InferenceMemo memo;
  std::unordered_map<const Node*, std::string> objections;  ///< To a node with the inputs that it would get.
  int64_t inner_node_budget = 2'000'000;  ///< Nested loops and calls multiply the work, so it has an end.
};

/// The facts about a model's values, or about those of one call of a function.
class Frame {
 public:
  explicit Frame(InferenceState& state) : state_(state) {}

  /// Infers what the value depends on first. The reference lives as long as the frame.
  const Facts& of(const Value& value);

  /// Infers a subgraph anew, from what its inputs are known to be, and returns the facts of its outputs.
  std::vector<Facts> run(const Graph& graph, std::vector<Facts> inputs);

  void bind(const Value& value, Facts facts);

 private:
  void resolve(const Value& value);
  void infer(const Node& node);
  std::optional<NodeView> view_of(const Node& node);
  bool is_left_out(const Value& value) const;
  void infer_operator(NodeView& view);
  void infer_call(NodeView& view);
  Facts stated_facts(const Value& value) const;

  InferenceState& state_;
  const NodeView* call_ = nullptr;
  const Node* outermost_call_ = nullptr;
  int call_depth_ = 0;
  ValueMap<Facts> facts_;
};

/// For a node with subgraphs. Without `can_repeat`, a loop's body is inferred only once, and less is known.
void infer_control_flow(NodeView& view, Frame& frame, bool can_repeat);

/// Before opset 11 an If's branches have to give the same shapes. Runtimes let that pass until they can infer
/// one, and then take it for both. Call it once the branches are inferred.
std::optional<std::string> objection_to_branches(const NodeView& view, Frame& frame);

}  // namespace onnx_rewrite
