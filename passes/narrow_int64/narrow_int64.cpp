#include "rewrite/pass.h"

namespace onnx_rewrite {

Outcome narrow_int64(const Node& /*node*/, Context& /*context*/) { return kNotACandidate; }

}  // namespace onnx_rewrite
