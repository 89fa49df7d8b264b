// The oldest IR version that can hold a model.
#pragma once

#include <cstdint>
#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

struct IrNeed {
  int64_t version = 3;
  std::string cause;  ///< Such as "the type int4".
};

/// That of the ONNX release which brought this version of the default domain.
int64_t ir_version_of_opset(int64_t opset);

/// For all but the default domain. Metadata does not count, since older readers skip it.
IrNeed least_ir_version(const Model& model);

}  // namespace onnx_rewrite
