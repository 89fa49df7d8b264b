// Which nodes a back end is asked to run, once the runtime has loaded the model.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/model.h"

namespace onnx_rewrite {

class Workload {
 public:
  enum class Kind {
    kConstant,  ///< The runtime folds it when it loads the model.
    kShape,     ///< Arithmetic on sizes and conditions, which stays on the CPU by design.
    kData,
  };

  struct Step {
    const Node* node;
    Kind kind;
  };

  /// With `quantized_constants`, what a DequantizeLinear makes of constants is one too.
  Workload(const Model& model, ShapeAnalysis& shapes, bool quantized_constants);

  /// In order, at every depth, without branches that are never taken.
  const std::vector<Step>& steps() const { return steps_; }

  /// Nothing for a node that is no step.
  std::optional<Kind> kind_of(const Node& node) const;

  /// Introduces new nodes, in order, which are not listed as steps. None counts for more than `most`.
  void add(std::span<const Node* const> nodes, Kind most);

  /// What the value depends on.
  Kind kind_of(const Value& value) const;

 private:
  void add_graph(const Graph& graph);
  Kind add_node(const Node& node);
  const Graph* only_branch(const Node& node) const;
  Kind classify(const Node& node) const;
  void find_control_arithmetic();

  ShapeAnalysis& shapes_;
  bool quantized_constants_;
  std::vector<Step> steps_;
  std::unordered_map<const Node*, Kind> node_kinds_;
  std::unordered_map<const Value*, Kind> kinds_;  // Of node outputs.
};

/// Whether the input says how the node works, as a shape, an axis or a condition does, and is no data.
bool is_control_input(const Node& node, size_t index);

}  // namespace onnx_rewrite
