// How a result fares on its target, and the passes that are turned on only to improve that.
#pragma once

#include <functional>

#include "job/rewritten_model.h"
#include "target/judge.h"

namespace onnx_rewrite {

struct Standing {
  bool loads = true;
  bool blames_version = false;
  bool lacks_kernel = false;
  bool has_race = false;
  Rejections nodes;

  bool beats(const Standing& other) const {
    return loads != other.loads ? loads : nodes.are_fewer_than(other.nodes);
  }
};

Standing standing_of(const RewrittenModel& result, const RewriteRequest& request);

/// Whether the report of the lowering has that trait.
bool lowering_has(const RewrittenModel& result, const std::function<bool(const PassReport&)>& trait);

/// Whether some node could not be made to wait for an upload.
bool leaves_a_race(const RewrittenModel& result);

/// Each may replace the result, and then adds its pass to the request.
void fold_what_is_left(RewrittenModel& result, RewriteRequest& request);
void inline_for_uploads(RewrittenModel& result, RewriteRequest& request);

}  // namespace onnx_rewrite
