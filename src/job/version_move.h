// Moves of the opset and the IR version, as the job sees them.
#pragma once

#include <optional>
#include <string>

#include "job/replay/loadable.h"
#include "job/rewritten_model.h"

namespace onnx_rewrite {

/// If the target rejects `result` for its versions, rewrites the input again at others. Where fewer nodes
/// then fail or fall back, it replaces `result` and `request`, and returns a sentence that says so.
std::optional<std::string> move_for_target(RewrittenModel& result, RewriteRequest& request);

bool asks_for_versions(const RewriteRequest& request);

/// Like `cure`, which would leave out a conversion that the runtime cannot load. Where `request` had versions
/// before the target moved any, they were `asked_for`, and that is an error. Returns whether the move stays.
bool cure_converted(RewrittenModel& result, RewriteRequest& request, LoadCheck& check, bool asked_for);

}  // namespace onnx_rewrite
