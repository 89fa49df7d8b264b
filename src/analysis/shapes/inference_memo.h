#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "analysis/shapes/node_view.h"

namespace onnx_rewrite {

/// Remembers what ONNX's inference said. The way through its messages is slow, and layers repeat.
class InferenceMemo {
 public:
  /// Fills the view's outputs, and returns the objection of `infer_with_onnx`.
  std::optional<std::string> infer(NodeView& view);

 private:
  struct Answer {
    std::vector<Dim> expressions;  ///< Those of the node that was asked about.
    std::vector<Facts> outputs;
    std::optional<std::string> objection;
  };

  absl::flat_hash_map<std::string, Answer> answers_;
};

}  // namespace onnx_rewrite
