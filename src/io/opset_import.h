#pragma once

#include <cstdint>
#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// Lets the graph use a domain. The model imports it, and so does the graph's function if it has one. An
/// import that is there already stays as it is.
void add_opset_import(Model& model, const Graph& graph, const std::string& domain, int64_t version);

/// Changes the version of the default domain that a function imports, or else the model. No node changes.
void set_opset(Model& model, const Function* function, int64_t version);

void set_ir_version(Model& model, int64_t version);

}  // namespace onnx_rewrite
