// Gives inputs and outputs a narrower type. No patch can, since a value has to keep its type.
//
// Each keeps its name and gets a Cast, which the narrowing pass then merges away where it can.
#pragma once

#include <functional>
#include <string>

#include "analysis/ranges/assumed_range.h"
#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

inline constexpr std::string_view kInputRemark = "input";
inline constexpr std::string_view kOutputRemark = "output";

struct InterfaceNarrowing {
  ElementType type;
  bool (*is_wide_type)(ElementType);
  /// Why an input or output keeps its type, or else the sentence that reports the change.
  std::function<OrRefusal<std::string>(const Value&, ElementType wide_type)> judge;
};

/// Gives a reason for each that stays wide. The remarks have one of the two words above in place of an
/// operator.
PassReport narrow_interface(Model& model, const InterfaceNarrowing& narrowing);

/// Makes the 64-bit ones int32 whose ranges are declared or proved.
PassReport narrow_interface(Model& model, const AssumedRanges& declared);

}  // namespace onnx_rewrite
