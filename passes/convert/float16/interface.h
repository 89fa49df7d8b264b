#pragma once

#include <string_view>

#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite::float16 {

inline constexpr std::string_view kInterfaceRule = "float16-io";

/// Under --float16-io, makes float inputs and outputs float16. The next sweep merges the Casts that this
/// leaves.
void convert_interface(Model& model, const PassOptions& options, PassReport& report);

}  // namespace onnx_rewrite::float16
