// What it takes to run a model once.
#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace onnx_rewrite
