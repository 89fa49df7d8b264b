#pragma once

#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

enum class Restate {
  kWhatIsStated,  ///< Graph outputs, and the value_info entries that exist.
  kEveryValue,
};

/// Makes the stated types say what the shape analysis knows, and reports each one that changes.
void restate_types(Model& model, Restate scope, PassReport& report);

/// States the sliced axes of each Slice of opset 10, which ONNX infers wrongly once it sees the parameters.
void state_misinferred_slices(Model& model);

}  // namespace onnx_rewrite
