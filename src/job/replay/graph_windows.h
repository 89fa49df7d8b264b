// The time of a test load grows with the square of the number of nodes, so a long graph is loaded in parts.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "io/encoded_model.h"

namespace onnx_rewrite {

inline constexpr size_t kWindowNodes = 4000;

struct Windows {
  std::vector<EncodedModel> models;
  bool is_incomplete = false;  ///< There would be too many, or a run reads a value of unknown type.
};

/// Models of runs of the main graph's nodes with their near ancestors, without weights. A run is left out if
/// it only repeats earlier ones.
Windows cut_windows(const Model& model, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
