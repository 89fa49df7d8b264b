#pragma once

#include "rewrite/pattern/scanner.h"

namespace onnx_rewrite::pattern {

/// Adds the conditions of any `where` clauses that come next.
void parse_conditions(Scanner& scanner, Pattern& pattern);

}  // namespace onnx_rewrite::pattern
