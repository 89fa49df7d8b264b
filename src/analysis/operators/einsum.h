#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// One label for each axis. Those that an ellipsis stands for are digits, counted from its end.
struct Equation {
  std::vector<std::string> inputs;
  std::string output;
};

/// Nothing if it is malformed, or does not fit the ranks of the inputs.
std::optional<Equation> parse_equation(std::string text, const Dims& ranks);

std::optional<Equation> equation_of(const Node& einsum, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
