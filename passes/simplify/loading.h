// Patches that keep every value, and would still leave a model that a runtime refuses or gets wrong.
#pragma once

#include <optional>

#include "passes/fold_constants/branches.h"
#include "rewrite/pass.h"

namespace onnx_rewrite::simplify_rules {

/// Lasts for one sweep.
class LoadingCheck {
 public:
  explicit LoadingCheck(ShapeAnalysis& shapes) : shapes_(shapes) {}

  std::optional<Refusal> find_obstacle(const Patch& patch);

 private:
  /// Even an Identity hides a constant from a runtime's shape inference.
  std::optional<Refusal> find_exposed_branch(const Patch& patch);

  ShapeAnalysis& shapes_;
  std::optional<fold::FragileValues> fragile_;
};

}  // namespace onnx_rewrite::simplify_rules
