#pragma once

#include <string_view>

#include "rewrite/pattern/scanner.h"

namespace onnx_rewrite::pattern {

/// One turn of `for Op in Abs, Neg`.
struct OperatorVariable {
  std::string_view name;
  std::string_view op;
};

/// Nodes between braces, as ONNX writes them. An input may also be a number, a list or a nested call.
Block parse_block(Scanner& scanner, OperatorVariable variable = {});

}  // namespace onnx_rewrite::pattern
