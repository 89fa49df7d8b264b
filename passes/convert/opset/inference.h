#pragma once

#include "analysis/shapes/shapes.h"
#include "ir/model.h"

namespace onnx_rewrite::opset {

/// Infers every value now, while all nodes have the form of their opset. The inputs of a function get what
/// holds in all of its calls.
void infer_everything(const Model& model, ShapeAnalysis& shapes);

/// ONNX Runtime runs a Scan only if its body's outputs have shapes, which the inference of an older opset may
/// no longer find. This states them where the model does not.
void state_scan_outputs(Model& model, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::opset
