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

}  // namespace onnx_rewrite
