#pragma once

#include "job/replay/loadable.h"

namespace onnx_rewrite {

/// If `check` finds a fault in `result`, changes `request` until its result has none, and puts that in
/// `result`. It declines the patches that are to blame. If none is, it turns on the passes that remove the
/// cause. Throws if nothing helps.
void cure(RewrittenModel& result, RewriteRequest& request, LoadCheck& check);

}  // namespace onnx_rewrite
