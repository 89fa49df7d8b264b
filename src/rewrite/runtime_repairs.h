// Faults of ONNX Runtime that almost any rewrite can bring into play, and that no single patch shows.
// They are worked around once, after the passes.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/skipped_casts.h"

namespace onnx_rewrite {

class RuntimeRepairs {
 public:
  /// `model` is as it was before the passes.
  RuntimeRepairs(const Model& model, AssumedRanges declared);

  /// Returns a warning for each fault that it could not work around.
  std::vector<std::string> apply(Model& model, bool states_every_value) const;

 private:
  /// Returns whether it added a node.
  bool part_casts(Model& model, std::vector<std::string>& warnings) const;

  AssumedRanges declared_;
  std::multiset<Conversion> losses_before_;
  size_t gathered_ranges_before_ = 0;
  bool was_miscomputed_ = false;
};

}  // namespace onnx_rewrite
