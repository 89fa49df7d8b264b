// Mistakes that parse. Each is thrown with its file and line.
#pragma once

#include <string_view>

#include "rewrite/pattern/text_rule.h"

namespace onnx_rewrite::pattern {

void validate_pattern(const Block& block, std::string_view file);
void validate_replacement(const Form& form, const TextRule& rule);

/// Finds operators and attributes that no opset has. Parsing leaves this out, since it loads ONNX's schemas.
void validate_operators(const TextRule& rule);

}  // namespace onnx_rewrite::pattern
