#pragma once

#include <optional>
#include <unordered_map>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// A branch may be valid only for the inputs that reach it, and a runtime that can see that refuses the whole
/// model. These are the values whose rewriting could show it. They are found on first use, and hold for one
/// sweep.
class FragileValues {
 public:
  /// Each value with the node that would be objected to.
  using Culprits = std::unordered_map<const Value*, const Node*>;

  explicit FragileValues(ShapeAnalysis& shapes) : shapes_(shapes) {}

  /// Why the node has to stay as it is, if it does.
  std::optional<Refusal> danger_in(const Node& node);

 private:
  ShapeAnalysis& shapes_;
  std::optional<Culprits> culprits_;
};

}  // namespace onnx_rewrite
