// A misspelt name would match no node, so its rule would never apply. These throw a usage error for one.
#pragma once

#include <span>
#include <string_view>

#include "target/formats/toml_entry.h"

namespace onnx_rewrite {

/// Any name goes in a custom domain.
void require_known_operator(TomlEntry name);

/// Some version of one of the `operators` has to have it, unless one of them has no schema in ONNX.
void require_known_attribute(std::string_view attribute, TomlEntry place,
                             std::span<const TomlEntry> operators);

}  // namespace onnx_rewrite
