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

  /// A function with a foreign operator, whose results ONNX cannot type for its callers.
  bool untyped_calls = false;

  /// A runtime reads every weight as it loads, so a large model is not tried.
  bool is_too_large = false;

  /// Whether to load it in ONNX Runtime. The fields below are set only then.
  bool wants_trial = false;

  /// False if the optimizer would compute a huge constant.
  bool can_optimize = false;

  /// An If with a fixed condition, which that optimizer often fails to unwrap, and fold-constants was off.
  bool foldable_branch = false;
};

LoadRisk assess_load_risk(const LoadedModel& rewritten, const RewriteRequest& request,
                          const RewriteReport& report);

}  // namespace onnx_rewrite
