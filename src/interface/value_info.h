#pragma once

#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

enum class ValueInfoScope {
  kWhatIsStated,  ///< Graph outputs, and the value_info entries that exist.
  kEveryValue,
};

/// Makes the stated types say what the shape analysis knows, and reports each one that changes.
void update_value_info(Model& model, ValueInfoScope scope, PassReport& report);

/// At opset 10, ONNX's inference leaves a sliced axis its name once it sees the parameters, whatever is cut
/// off. ONNX Runtime then takes the input's buffers for the output's, and throws.
bool is_misinferred_slice(const Node& node);

/// States those axes under other names, outside functions.
void state_misinferred_slices(Model& model);

}  // namespace onnx_rewrite
