// The part of a model that follows from its constants.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "rewrite/pass.h"
#include "runtime/run_value.h"

namespace onnx_rewrite::fold {

/// A constant of the model, or an output of a step.
struct Known {
  Facts facts;
  std::optional<size_t> step;  ///< The one that produces it.
  uint64_t bytes = 0;
  uint64_t source_bytes = 0;  ///< About the size of the constants that it is made of.
  std::optional<RunValue> result;

  bool is_sequence() const { return !facts.container_type.empty(); }

  void set_result(RunValue value);
};

struct ConstantGraph {
  std::vector<const Node*> steps;  ///< The nodes that are safe to evaluate, producers first.
  std::unordered_map<const Node*, size_t> step_of;
  std::unordered_map<const Value*, Known> values;
  std::unordered_map<const Node*, Refusal> refusals;  ///< A step is here if the runtime failed on it.
};

}  // namespace onnx_rewrite::fold
