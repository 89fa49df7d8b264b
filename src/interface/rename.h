// --rename.
#pragma once

#include <map>
#include <span>
#include <string>

#include "interface/edits.h"

namespace onnx_rewrite {

/// Each text is `OLD=NEW`. All happen at once, so two names can swap.
void rename_interface(Model& model, std::span<const std::string> texts, InterfaceMap& map,
                      PassReport& report);

/// Renames dimensions wherever the model states them, also inside expressions such as `2*N`.
void rename_dimensions(Model& model, const std::map<std::string, std::string>& new_names);

}  // namespace onnx_rewrite
