// The cure of a model whose opset or IR version has moved.
#pragma once

#include "job/replay/loadable.h"

namespace onnx_rewrite {

bool asks_for_versions(const RewriteRequest& request);

/// Like `cure`, which would leave out a conversion that the runtime cannot load. Where `request` had versions
/// before the target moved any, they were `asked_for`, and that is an error. Returns whether the move stays.
bool cure_converted(RewrittenModel& result, RewriteRequest& request, LoadCheck& check, bool asked_for);

}  // namespace onnx_rewrite
