// A replacement as real nodes in a model of its own, where it is typed and checked before it is proposed.
// A `Draft` cannot serve: only one lives at a time, and lowering calls rules while it has one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/model.h"
#include "ops/schema_fit.h"
#include "rewrite/patch.h"

namespace onnx_rewrite::pattern {

class ScratchGraph {
 public:
  /// It has the opsets of that graph.
  explicit ScratchGraph(const Graph& like);

  const Value& add_input(const Facts& facts);

  /// Takes the operator, the attributes and the number of outputs from `node`.
  const Node& add_node(const NewNode& node, ValueList inputs);

  const Facts& facts_of(const Value& value) { return shapes_.of(value); }

  /// How the node goes against its schema.
  std::optional<std::string> find_fault(const Node& node) { return find_schema_fault(node, shapes_); }

 private:
  Model model_;
  Graph& graph_;
  ShapeAnalysis shapes_;
};

}  // namespace onnx_rewrite::pattern
