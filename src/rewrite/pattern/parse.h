// Reads rule files. A mistake is thrown as a usage error that starts with the file and the line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rewrite/pattern/text_rule.h"

namespace onnx_rewrite::pattern {

std::vector<TextRule> parse_rules(std::string text, std::string_view file);

/// For a C++ rule: what follows `match` in a file, with any `where`.
Pattern parse_pattern(std::string_view text);

}  // namespace onnx_rewrite::pattern
