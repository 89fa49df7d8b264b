// What in a result may keep other software from loading it, though it is valid. Judged from the graph alone,
// so that the usual model is spared a trial.
#pragma once

#include "io/loader.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

struct LoadRisk {
  /// Sizes were pinned or stated, which strict inference may find at odds with a node.
  bool stated_sizes = false;

  /// A runtime infers shapes in every branch, so sizes that have become known can trip a node that never
  /// runs.
  bool exposed_branches = false;

  /// An If with a fixed condition, which ONNX Runtime 1.24.2's optimizer often fails to unwrap.
  bool fixed_branch = false;

  /// A change near something that this optimizer is known to fail on.
  bool optimizer = false;

  /// A function with a foreign operator, whose results ONNX cannot type for its callers.
  bool untyped_calls = false;

  /// A runtime reads every weight as it loads, so a large model is not tried.
  bool can_try = false;
};

LoadRisk assess_load_risk(const LoadedModel& rewritten, const RewriteReport& report);

}  // namespace onnx_rewrite
