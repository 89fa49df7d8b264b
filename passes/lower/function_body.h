#pragma once

#include "rewrite/rule.h"

namespace onnx_rewrite {

NodeRewrite expand_function_body;

}  // namespace onnx_rewrite
