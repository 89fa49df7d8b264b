#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onnx_rewrite {

/// Levenshtein's, without regard to case.
size_t edit_distance(std::string_view a, std::string_view b);

/// For an unknown name: "Did you mean 'x'?" if one of `known` is close, and else the list of them.
std::string advice_on(std::string_view name, std::span<const std::string_view> known);

}  // namespace onnx_rewrite
