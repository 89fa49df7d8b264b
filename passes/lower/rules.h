// The rules that only lowering uses.
#pragma once

#include "rewrite/rule.h"

namespace onnx_rewrite {

NodeRewrite expand_function_body;
NodeRewrite expand_group_norm;
NodeRewrite expand_layer_norm;

}  // namespace onnx_rewrite
