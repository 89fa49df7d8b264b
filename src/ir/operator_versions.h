// The operator versions that the rules were written for. A later version may mean something else.
#pragma once

#include <cstdint>

#include "ir/operator.h"

namespace onnx_rewrite {

/// Before raising it, read what ONNX changed, and list in operator_versions.cpp what a rule would get wrong.
inline constexpr int64_t kNewestReviewedOpset = 29;

/// Whether the operator, at that version of its domain, is newer than the rules that name it.
bool is_newer_than_rules(const Operator& op, int64_t opset);

}  // namespace onnx_rewrite
