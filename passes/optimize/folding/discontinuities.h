// The values whose last bit can move a result by a whole step, as in `Floor(x / 10)` or `sum / 10 == 1`.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// It reads the model on first use, and holds for one sweep.
///
/// Numbers sit exactly on a step where they are counts or the like. That ends at a layer with trained
/// weights, whose results are rounded anyway, so the search does too.
class Discontinuities {
 public:
  explicit Discontinuities(ShapeAnalysis& shapes) : shapes_(shapes) {}

  /// Why the value has to keep its bits, if it does.
  std::optional<Refusal> find_behind(const Value& value);

 private:
  ShapeAnalysis& shapes_;
  std::optional<absl::flat_hash_map<const Value*, const Node*>> first_reached_;
};

}  // namespace onnx_rewrite
