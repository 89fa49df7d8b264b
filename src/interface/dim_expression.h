// Dimensions that an exporter names by a formula, such as `past + 1` or `floor(H/2)`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace onnx_rewrite {

using NamedSizes = std::map<std::string, int64_t>;

struct DimExpression {
  std::set<std::string> names;  ///< Those that it uses. None if the text is no expression.
  std::optional<int64_t> size;  ///< Only if every name has a size, and the result is whole and not negative.
};

/// Knows `+ - * / // % **`, floor, ceil, ceiling, min, max and mod. As in Python, `/` does not round.
DimExpression evaluate_dim(std::string_view text, const NamedSizes& sizes);

}  // namespace onnx_rewrite
