// Whether a runtime still loads the result. It infers shapes as it loads, in every branch, so sizes that have
// become known can trip a node that never runs.
#pragma once

#include "io/loader.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

/// Throws if `rewritten` would not load though its source would. Costs nothing unless sizes were pinned,
/// stated or folded.
void require_loadable(const LoadedModel& rewritten, const RewriteRequest& request,
                      const RewriteReport& report);

}  // namespace onnx_rewrite
