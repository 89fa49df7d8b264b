#include "rewrite/pass.h"

namespace onnx_rewrite {

Pass edit_interface_pass() { return {.name = "edit-interface", .summary = "To be written"}; }

}  // namespace onnx_rewrite
