// Removes what an edit of the interface has left unread.
#pragma once

#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// Removes the nodes that only led to the `suspects`, values of the main graph that may have no reader left.
/// Returns the initializers and inputs that have none now. Those are still in the graph.
std::vector<const Value*> remove_unread_nodes(Model& model, std::vector<const Value*> suspects);

/// Removes the functions that the main graph does not reach.
void remove_uncalled_functions(Model& model);

/// A copy of the main graph's list, without the entries of removed values.
std::vector<Declaration> present_inputs(const Model& model);

}  // namespace onnx_rewrite
