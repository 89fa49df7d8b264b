#pragma once

#include <memory>
#include <string_view>

#include "io/loader.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

/// Checks the model as a runtime sees it, which is with its functions inlined. That uses the model up.
TargetReport check_as_loaded(std::unique_ptr<Model> model, const Profile& profile);

/// The same, with a fix for each finding that flags can cure. Each is found by rewriting `input` with those
/// flags on top of `request`, and checking again. `request_flags` are empty if `model` is the result of
/// `request`, and else the flags that stand for it.
TargetReport check_with_hints(std::unique_ptr<Model> model, const InputFilePtr& input,
                              const RewriteRequest& request, std::string_view request_flags = {});

}  // namespace onnx_rewrite
