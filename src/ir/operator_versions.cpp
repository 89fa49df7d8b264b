#include "ir/operator_versions.h"

namespace onnx_rewrite {

bool is_newer_than_rules(const Operator& op, int64_t opset) {
  if (op.is_built_in(kMicrosoftDomain)) return opset > 1;
  // These two hold and pass on data, whatever types they gain.
  if (!op.is_standard() || op.name == "Constant" || op.name == "Identity") return false;
  if (op.name == "Gemm") return opset >= 29;  // Its first input may have any rank.
  return opset > kNewestReviewedOpset;
}

}  // namespace onnx_rewrite
