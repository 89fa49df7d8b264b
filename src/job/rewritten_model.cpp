#include "job/rewritten_model.h"

#include "rewrite/driver.h"

namespace onnx_rewrite {

RewrittenModel load_rewritten(const InputFilePtr& input, const RewriteRequest& request,
                              std::span<const Pass* const> passes,
                              const std::function<void(const LoadedModel&)>& on_loaded) {
  RewrittenModel result{load_model(input)};
  if (on_loaded) on_loaded(result.loaded);
  result.pinned = pin_inputs(*result.loaded.model, request.pins, request.check != CheckDepth::kNone);
  result.pipeline = run_passes(result.loaded.model, passes, request.pass_options);
  return result;
}

}  // namespace onnx_rewrite
