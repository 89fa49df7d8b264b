// Removes what a model stores and does not need. No patch can, since it belongs to no node.
#pragma once

#include "rewrite/report.h"

namespace onnx_rewrite {

/// A default that a caller may override stays, since it is part of the interface.
void remove_unused_initializers(Model& model, PassReport& report);

/// The readers of an initializer come to read an earlier one with the same bits, where they can see it.
void merge_equal_initializers(Model& model, PassReport& report);

/// Those that the main graph does not reach, through any chain of calls.
void remove_unused_functions(Model& model, PassReport& report);

}  // namespace onnx_rewrite
