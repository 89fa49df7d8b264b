// --input-value and --freeze-defaults.
#pragma once

#include <span>
#include <string>

#include "interface/edits.h"

namespace onnx_rewrite {

/// Each text is `NAME=VALUE`.
void fix_inputs(Model& model, std::span<const std::string> texts, InterfaceMap& map, PassReport& report);

void freeze_defaults(Model& model, InterfaceMap& map, PassReport& report);

}  // namespace onnx_rewrite
