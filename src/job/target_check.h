#pragma once

#include <memory>
#include <span>

#include "target/check.h"

namespace onnx_rewrite {

/// Checks the model as a runtime sees it, which is with its functions inlined. That uses the model up.
/// `passes_run` are not suggested again.
TargetReport check_as_loaded(std::unique_ptr<Model> model, const Profile& profile,
                             std::span<const Pass* const> passes_run = {});

}  // namespace onnx_rewrite
