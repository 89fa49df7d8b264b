// Reads the shapes and sizes that options give. `values.h` declares the forms that hold only numbers.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/declaration.h"

namespace onnx_rewrite {

/// An input's name, which may be empty, and its dimensions. One without a size or a symbol stays as it is.
using StatedShape = std::pair<std::string, std::vector<StatedDim>>;

/// As `parse_named_shapes`, and a dimension may be a name, as in `x:N,3`.
std::vector<StatedShape> parse_stated_shapes(std::string_view text);

}  // namespace onnx_rewrite
