// What calls a function, and what its body can count on from those callers.
#pragma once

#include <set>
#include <string_view>

#include "ir/model.h"

namespace onnx_rewrite {

/// Whether a reference in `graph` to that attribute of its function has a value in every call.
bool is_attribute_always_given(const Graph& graph, std::string_view name);

/// False for a function's input that some call leaves out.
bool is_always_given(const Value& value);

/// Those that the main graph is certain not to reach.
std::set<const Function*> uncalled_functions(const Model& model);

}  // namespace onnx_rewrite
