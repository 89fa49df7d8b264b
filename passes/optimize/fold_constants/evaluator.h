#pragma once

#include <optional>

#include "io/file/spool.h"
#include "passes/optimize/fold_constants/constant_graph.h"

namespace onnx_rewrite::fold {

/// Computes values of a constant graph in ONNX Runtime, which it loads on first need.
class Evaluator {
 public:
  explicit Evaluator(const RuntimeOptions& options) : options_(options) {}

  /// Gives each value its result, or else refuses a step on the way to it.
  void evaluate(ConstantGraph& graph, ValueList wanted);

 private:
  class Job;

  const RuntimeOptions& options_;
  std::optional<Runtime> runtime_;
  Spool spool_;
};

}  // namespace onnx_rewrite::fold
