// --inputs, --outputs and --add-output.
#pragma once

#include <span>

#include "interface/edits.h"
#include "io/model_notes.h"

namespace onnx_rewrite {

/// Gives the main graph its new inputs and outputs, with inferred types, and drops what they do not need.
/// A parameter of one of the `annotations` stays as long as its tensor does.
void cut(Model& model, const InterfaceEdits& edits, std::span<const Annotation> annotations,
         InterfaceMap& map, PassReport& report);

/// Makes these values of the main graph its outputs, and changes nothing else.
void expose_values(Model& model, ValueList values);

}  // namespace onnx_rewrite
