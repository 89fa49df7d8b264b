#include "job/validity.h"

#include "fail.h"

namespace onnx_rewrite {

void require_valid(const Model& model, CheckDepth depth) {
  if (const std::optional<std::string> fault = encode_model(model, depth).fault.get()) {
    fail(ErrorKind::kInvalidInput,
         "the model fails the ONNX check: {}. Export it again, or if your runtime loads it all the same, "
         "rewrite it with --skip-check",
         *fault);
  }
}

}  // namespace onnx_rewrite
