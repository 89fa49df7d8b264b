#include "rewrite/pass.h"

namespace onnx_rewrite {

Outcome sum_to_add(const Node& /*node*/, Context& /*context*/) { return kNotACandidate; }

}  // namespace onnx_rewrite
