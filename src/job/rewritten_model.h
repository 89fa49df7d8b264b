#pragma once

#include <functional>
#include <span>

#include "io/loader.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

struct RewrittenModel {
  LoadedModel loaded;
  std::vector<PinnedInput> pinned;
  PipelineReport pipeline;
  std::vector<std::string> warnings;
  std::optional<Refusal> runtime_bug;  ///< A known one that the edits run into, and that has no repair.
};

/// Loads `input` and makes every edit that the request asks for, with `passes` in place of its own.
/// `on_loaded` sees the model as it was read.
RewrittenModel load_rewritten(const InputFilePtr& input, const RewriteRequest& request,
                              std::span<const Pass* const> passes,
                              const std::function<void(const LoadedModel&)>& on_loaded = {});

/// Adds the pass at its place in the order.
void turn_on(RewriteRequest& request, const Pass* pass);

}  // namespace onnx_rewrite
