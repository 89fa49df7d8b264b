#include "job/validity.h"

#include "fail.h"

namespace onnx_rewrite {

std::optional<std::string> check_fault(const Model& model, CheckDepth depth) {
  return encode_model(model, depth).fault.get();
}

void fail_check_of_input(const std::string& fault) {
  fail(ErrorKind::kInvalidInput,
       "the model fails the ONNX check: {}. Export it again, or if your runtime loads it all the same, "
       "rewrite it with --skip-check",
       fault);
}

}  // namespace onnx_rewrite
