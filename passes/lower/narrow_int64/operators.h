// The operators that may be narrowed: each gives the same numbers in int32 as in int64, where they fit.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx_rewrite {

/// What a node does with some of its operands.
enum class Role {
  kComputes,
  kMoves,       ///< It copies elements, so narrowing it pays only if the copies are used as int32.
  kIndexes,     ///< They select or steer, and give their type to no output.
  kConverts,    ///< A Cast to a type that is not a 64-bit integer.
  kReadsShape,  ///< Either type will do.
};

struct NarrowableOperator {
  Role role;
  int64_t first_int32_kernel;  ///< The opset from which ONNX Runtime's CPU provider has one.
};

std::optional<NarrowableOperator> find_narrowable(std::string_view op);

}  // namespace onnx_rewrite
