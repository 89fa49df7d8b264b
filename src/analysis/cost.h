// How large a model is, and what it takes to run it once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// The last two are nothing unless every shape that they need is known.
struct Cost {
  uint64_t parameters = 0;  ///< The stored numbers, without sizes, indices and flags.
  std::optional<uint64_t>
      multiply_adds;  ///< Of convolutions, matrix products, attention and recurrent layers.
  /// The most bytes of inputs and computed values that live at once, if the nodes run in their order.
  std::optional<uint64_t> peak_activation_bytes;
};

Cost cost_of(const Model& model);

/// Counts over all graphs and functions of a model.
struct Statistics {
  int64_t nodes = 0;
  std::map<std::string, int64_t> operators;  ///< By qualified name.
  int64_t initializers = 0;
  uint64_t weight_bytes = 0;  ///< Of initializers and Constant nodes.
};

Statistics measure(const Model& model);

}  // namespace onnx_rewrite
