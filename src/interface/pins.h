#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/declaration.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct InterfaceMap;
struct PassReport;

/// Sizes that the user gives to the inputs.
struct Pins {
  /// An empty name stands for the only input to feed, and a dimension without a size or a symbol stays as it
  /// is.
  std::vector<std::pair<std::string, std::vector<StatedDim>>> input_shapes;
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

/// The first step of `pin_inputs`, which does nothing the second time: it changes the fixed sizes that the
/// pins differ from, and the sizes in the graph that follow them. Throws an input error where that cannot be
/// proved.
void change_fixed_sizes(Model& model, const Pins& pins, InterfaceMap& map, PassReport& report);

bool changes_fixed_sizes(const Model& model, const Pins& pins);

}  // namespace onnx_rewrite
