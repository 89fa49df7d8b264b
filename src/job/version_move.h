// Moves of the opset and the IR version, as the job sees them.
#pragma once

#include <optional>
#include <string>

#include "job/rewritten_model.h"

namespace onnx_rewrite {

/// Rewrites the input again at other versions, or with a further pass, where the target then rejects fewer
/// nodes. It replaces `result` and `request` with the best, and returns a sentence if the versions moved.
std::optional<std::string> move_for_target(RewrittenModel& result, RewriteRequest& request);

}  // namespace onnx_rewrite
