#include "rewrite/pass.h"

namespace onnx_rewrite {

Pass convert_opset_pass() { return {.name = "convert-opset", .summary = "To be written"}; }

}  // namespace onnx_rewrite
