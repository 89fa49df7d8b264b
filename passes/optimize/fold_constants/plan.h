#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "passes/optimize/fold_constants/evaluator.h"

namespace onnx_rewrite::fold {

/// One for each output of a node. Null for one that is not read.
using Results = std::vector<TensorPtr>;

/// What one sweep does about the nodes that follow from constants.
class Plan {
 public:
  explicit Plan(const Context& context) : budget_(context.growth), evaluator_(context.options.runtime) {}

  /// For a node with constant inputs. The first call plans for the whole model.
  void cover(const Node& node);

  /// Null if the node stays, or goes with its readers.
  const OrRefusal<Results>* outcome_of(const Node& node) const;

 private:
  void settle(ConstantGraph& graph);

  GrowthBudget& budget_;
  Evaluator evaluator_;
  std::unordered_set<const Node*> covered_;
  std::unordered_map<const Node*, OrRefusal<Results>> outcomes_;
  int late_plans_left_ = 256;
};

}  // namespace onnx_rewrite::fold
