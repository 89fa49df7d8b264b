#include "rewrite/pass.h"

namespace onnx_rewrite {

Pass float16_pass() { return {.name = "float16", .summary = "To be written"}; }

}  // namespace onnx_rewrite
