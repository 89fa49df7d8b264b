#include "job/target_check.h"

#include "passes/pipeline.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

TargetReport check_as_loaded(std::unique_ptr<Model> model, const Profile& profile,
                             std::span<const Pass* const> passes_run) {
  PassReport inlining{.pass = find_pass("inline-functions")};
  inlining.pass->rewrite_model(model, inlining);
  return check_target(*model, profile, passes_run);
}

}  // namespace onnx_rewrite
