// A misspelt name would match no node, so its rule would never apply. These throw a usage error for one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/operator.h"
#include "target/formats/toml_entry.h"

namespace onnx_rewrite {

/// For an operator of ONNX or ONNX Runtime that does not exist, or a domain that is nearly one of theirs.
std::optional<std::string> find_misspelling(const Operator& op);

/// Any name goes in a custom domain.
void require_known_operator(TomlEntry name);

/// Some version of one of the `operators` has to have it, unless one of them has no schema in ONNX.
void require_known_attribute(std::string_view attribute, TomlEntry place,
                             std::span<const TomlEntry> operators);

}  // namespace onnx_rewrite
