// What a function's body can count on from its callers.
#pragma once

#include <string_view>

#include "ir/model.h"

namespace onnx_rewrite {

/// Whether a reference in `graph` to that attribute of its function has a value in every call.
bool is_attribute_always_given(const Graph& graph, std::string_view name);

/// False for a function's input that some call leaves out.
bool is_always_given(const Value& value);

}  // namespace onnx_rewrite
