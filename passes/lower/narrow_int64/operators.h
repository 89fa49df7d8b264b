// The operators that may be narrowed: each gives the same numbers in int32 as in int64, where they fit.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "passes/retype/site.h"

namespace onnx_rewrite {

struct NarrowableOperator {
  Role role;
  int64_t first_int32_kernel;  ///< The opset from which ONNX Runtime's CPU provider has one.
};

std::optional<NarrowableOperator> find_narrowable(std::string_view op);

}  // namespace onnx_rewrite
