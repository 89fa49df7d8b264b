#include "rewrite/pass.h"

namespace onnx_rewrite {

Outcome fold_constants(const Node& /*node*/, Context& /*context*/) { return kNotACandidate; }

}  // namespace onnx_rewrite
