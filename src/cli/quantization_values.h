// Reads the values of the Q/DQ passes' options. Each function throws a usage error that shows the right form.
#pragma once

#include <set>
#include <string_view>

#include "rewrite/pass.h"

namespace onnx_rewrite::cli {

/// Such as `int8,uint8`. `float8` stands for its four kinds, and `all` for every type.
std::set<ElementType> parse_storage_types(std::string_view text);

QdqClip parse_qdq_clip(std::string_view text);

}  // namespace onnx_rewrite::cli
