#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// Sizes that the user gives to dynamic dimensions.
struct Pins {
  /// An empty name stands for the only input to feed, and -1 leaves a dimension as it is.
  std::vector<std::pair<std::string, Dims>> input_shapes;
  std::vector<std::pair<std::string, int64_t>> symbols;  ///< Where no input shape says otherwise.

  bool empty() const { return input_shapes.empty() && symbols.empty(); }
};

struct PinnedInput {
  std::string name;
  std::string type;  ///< As it now is, in ONNX's text syntax.
};

/// Changes the inputs' stated shapes, and makes the outputs' and the value_info follow.
/// Throws a usage error if a pin names nothing, or contradicts the model.
std::vector<PinnedInput> pin_inputs(Model& model, const Pins& pins, bool checks_subgraphs = true);

}  // namespace onnx_rewrite
