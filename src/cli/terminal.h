#pragma once

#include <cstdio>
#include <string_view>

namespace onnx_rewrite::cli {

bool is_terminal(std::FILE* stream);
bool wants_colour(std::FILE* stream);

/// Throws if the stream does not take it.
void print(std::FILE* stream, std::string_view text);

}  // namespace onnx_rewrite::cli
