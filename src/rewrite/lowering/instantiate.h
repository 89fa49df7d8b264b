#pragma once

#include <functional>
#include <string_view>

#include "rewrite/builder.h"

namespace onnx_rewrite {

/// The value of an attribute that a body refers to by name. Null leaves it out.
using AttributeLookup = std::function<const AttributeValue*(std::string_view name)>;

/// Adds the nodes of a function's body, which has no subgraphs. It may be of another model. The last node
/// replaces the builder's subject. An output that `outputs` omits gets a fresh value.
void instantiate(Builder& builder, const Graph& body, const Operands& inputs, const Operands& outputs,
                 const AttributeLookup& attribute_named);

}  // namespace onnx_rewrite
