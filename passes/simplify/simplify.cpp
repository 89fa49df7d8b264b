#include "rewrite/pass.h"

namespace onnx_rewrite {

Outcome simplify(const Node& /*node*/, Context& /*context*/) { return kNotACandidate; }
void remove_unused(Model& /*model*/, PassReport& /*report*/) {}

}  // namespace onnx_rewrite
