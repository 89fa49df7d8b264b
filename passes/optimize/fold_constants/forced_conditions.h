// PyTorch exports a recurrent layer with Ifs that ask whether its input has a batch axis. One answer hands
// the layer a tensor of the wrong rank, so every run that succeeds gives the other.
#pragma once

#include <unordered_map>

#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

class ForcedConditions {
 public:
  /// Null unless the node is an If, and its graph fails whenever it takes the other branch.
  const Graph* forced_branch(const Node& node, ShapeAnalysis& shapes);

 private:
  using Conditions = std::unordered_map<const Value*, bool>;

  std::unordered_map<const Graph*, Conditions> by_graph_;
};

}  // namespace onnx_rewrite::fold
