// The patches that drop a node, or put one other in its place.
#pragma once

#include <string>
#include <string_view>

#include "analysis/walk.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {

/// Removes the node, whose first output is `source`.
Patch bypass(const Node& node, const Value& source, std::string_view why = "it changes nothing");
/// For a node that reverses what `earlier` did.
Patch cancel(const Node& node, const Node& earlier);
/// Makes `replacement` the subject's successor, with its first output.
Patch replace_with(Builder& builder, NewNode replacement, std::string description);
std::string merged_with(const Node& earlier);

void erase_attribute(NewNode& node, std::string_view name);
void set_attribute(NewNode& node, std::string name, AttributeValue value);

}  // namespace onnx_rewrite
