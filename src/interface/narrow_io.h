// Makes 64-bit inputs and outputs int32. No patch can, since a value has to keep its type.
//
// Each keeps its name and gets a Cast, which narrow-int64 then merges away where it can.
#pragma once

#include "analysis/ranges/assumed_range.h"
#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

inline constexpr std::string_view kInputRemark = "input";
inline constexpr std::string_view kOutputRemark = "output";

/// Narrows those whose ranges are declared or proved, and gives a reason for each of the others.
/// The remarks have one of the two words above in place of an operator.
PassReport narrow_interface(Model& model, const AssumedRanges& declared);

}  // namespace onnx_rewrite
